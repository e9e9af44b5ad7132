#include "gui/timeline/scene.h"

namespace copyscope {

Nanoseconds Scene::length() const {
  Nanoseconds longest = 0;
  for (const Pane& pane : panes) longest = std::max(longest, pane.index->trace.length());
  return longest;
}

void Scene::show(RunRef run, std::shared_ptr<const LaneIndex> index) {
  panes = {{std::move(index), "", run.run->markup.notes}};
}

void Scene::stack(RunRef a, RunRef b, std::shared_ptr<const LaneIndex> index) {
  panes.front().title = "A: " + label_beside(a, b);
  panes.push_back({std::move(index), "B: " + label_beside(b, a), b.run->markup.notes});

  // It stands beside the shorter timeline, so it speaks of that one.
  const bool a_is_shorter = panes[0].index->trace.length() < panes[1].index->trace.length();
  difference = a_is_shorter ? "A: " + compare_runs(b, a).brief : "B: " + compare_runs(a, b).brief;
}

void Scene::select(const std::optional<Pick>& pick) {
  selected = pick && pick->side < panes.size() ? pick : std::nullopt;
  links.clear();
  if (!selected) return;
  const LaneIndex& index = *panes[pick->side].index;
  const EventColumns& events = index.trace.columns();
  const auto link = [&](EventId from, EventId to, bool waits) {
    if (from != none)
      links.push_back({{item_for_event(index.trace, from), pick->side},
                       {item_for_event(index.trace, to), pick->side},
                       waits});
  };
  const TimelineItem& item = pick->item;
  const EventId id =
      item.kind == LaneKind::Idle ? index.explainer->work_after(item.device, item.time) : item.event;
  if (id == none) return;
  if (is_gpu_work(events.kind[id])) {
    link(events.call[id], id, false);
    link(index.explainer->wait_of(id).blocker, id, true);
  } else if (is_call(events.kind[id])) {
    constexpr std::size_t most_links = 64;
    for (const EventId work : index.trace.work_of(id)) {
      if (links.size() < most_links) link(id, work, false);
    }
  }
}

}  // namespace copyscope
