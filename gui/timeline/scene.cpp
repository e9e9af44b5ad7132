#include "gui/timeline/scene.h"

#include "engine/app/report/job_report.h"
#include "engine/app/report/program_report.h"

namespace copyscope {
namespace {

Pane pane_of(const Run& run, std::shared_ptr<const LaneIndex> index, std::string title) {
  Pane pane{std::move(index), std::move(title), run.markup.notes};
  if (const JobSummary* job = job_of(run); job != nullptr && job->ranks.size() == pane.index->ranks.size()) {
    pane.lead = static_cast<std::uint32_t>(job->lead);
    pane.straggler = static_cast<std::uint32_t>(job->straggler.value_or(none));
    pane.late = job->late;
  }
  return pane;
}

}  // namespace

Nanoseconds Scene::length() const {
  Nanoseconds longest = 0;
  for (const Pane& pane : panes) longest = std::max(longest, pane.index->trace.length() + pane.shift);
  return longest;
}

Nanoseconds Scene::earliest() const {
  return panes.empty() ? 0 : std::min<Nanoseconds>(0, panes.back().shift);
}

Viewport Scene::clamped(const Viewport& view) const {
  const auto first = static_cast<double>(earliest());
  const Viewport kept =
      Viewport{view.start - first, view.end - first, view.width}.clamped(length() - earliest());
  return {kept.start + first, kept.end + first, kept.width};
}

Interval Scene::on_axis(const Pick& pick) const {
  const Nanoseconds shift = pick.side < panes.size() ? panes[pick.side].shift : 0;
  return {pick.item.time.start + shift, pick.item.time.end + shift};
}

Interval Scene::view_of_iteration(Interval iteration) const {
  if (panes.size() > 1 && basis == Basis::Iteration && panes[0].compared_end == iteration.end)
    iteration.end = std::max(iteration.end, panes[1].compared_end);
  constexpr Nanoseconds margins_in_an_iteration = 40;
  const Nanoseconds margin = iteration.length() / margins_in_an_iteration + 1;
  return {iteration.start - margin, iteration.end + margin};
}

void Scene::show(RunRef run, std::shared_ptr<const LaneIndex> index) {
  panes = {pane_of(*run.run, std::move(index), "")};
  if (slide_notes) panes[0].notes = slide_notes->at(0);
  few_ranks = false;
}

void Scene::stack(RunRef a, RunRef b, std::shared_ptr<const LaneIndex> index) {
  panes.front().title = "A: " + label_beside(a, b);
  panes.push_back(pane_of(*b.run, std::move(index), "B: " + label_beside(b, a)));
  few_ranks = true;

  for (const std::size_t side : {0, 1}) {
    if ((side == 0 ? a : b).run->is_extrapolated())
      panes[side].title += " (extrapolated; only a part is drawn)";
  }
  const Comparison comparison = compare_runs(a, b);
  basis = comparison.basis;
  std::array<Interval, 2> compared{};
  for (std::size_t side = 0; side < 2; ++side) {
    Interval& time = compared.at(side);
    time = {comparison.starts.at(side), panes[side].index->trace.length()};
    if (basis != Basis::Iteration) continue;
    const Loop& loop = *headline_loop(*(side == 0 ? a : b).run);
    time =
        loop.iteration(std::min(lined_up_at.value_or(loop.iteration_at(time.start)), loop.iterations() - 1));
  }
  panes[1].shift = compared[0].start - compared[1].start;
  panes[0].compared_end = compared[0].end;
  panes[1].compared_end = compared[1].end + panes[1].shift;
  if (slide_notes) panes[1].notes = slide_notes->at(1);
  for (Note& note : panes[1].notes) note = note.shifted(panes[1].shift);

  // It stands beside the shorter timeline, so it speaks of that one.
  const bool a_is_shorter = panes[0].compared_end < panes[1].compared_end;
  difference = a_is_shorter ? "A: " + compare_runs(b, a).brief : "B: " + comparison.brief;
  if (a.run->is_extrapolated() || b.run->is_extrapolated()) difference.clear();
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
