#include "gui/state/selection.h"

namespace copyscope {

Selection::Selection(const Document& document) : document_(document) {
  const auto start_over = [this] {
    following_ = false;
    show(document_.session().first_to_show());
  };
  connect(&document, &Document::was_reset, this, start_over);
  connect(&document, &Document::sweep_removed, this, start_over);
  connect(&document, &Document::results_changed, this, [this] {
    const std::vector<Sweep>& sweeps = document_.session().sweeps;
    if (!following_ || sweeps.empty() || sweeps.back().runs.empty()) return;
    if (const RunIndex newest{sweeps.size() - 1, sweeps.back().runs.size() - 1}; index_ != newest)
      show(newest);
  });
}

const Sweep* Selection::sweep() const {
  return index_ ? &document_.session().sweeps[index_->sweep] : nullptr;
}

const Run* Selection::run() const {
  return index_ ? &sweep()->runs[index_->run] : nullptr;
}

void Selection::show_run(RunIndex index) {
  following_ = false;
  if (index_ != index) show(index);
}

void Selection::finish_following() {
  const std::vector<Sweep>& sweeps = document_.session().sweeps;
  if (!following_ || sweeps.empty() || sweeps.back().runs.empty()) return;
  show_run({sweeps.size() - 1, sweeps.back().fastest().value_or(0)});
}

void Selection::show(const std::optional<RunIndex>& index) {
  index_ = index;
  item_.reset();
  lanes_.reset();
  load_error_.clear();
  loader_.cancel();
  if (index_ && run()->trace) {
    loader_.start([packed = run()->trace] { return index_lanes(unpack_trace(*packed)); },
                  [this](std::shared_ptr<const LaneIndex> lanes) {
                    lanes_ = std::move(lanes);
                    emit lanes_changed();
                  },
                  [this](const QString& message) {
                    load_error_ = message;
                    emit lanes_changed();
                  });
  }
  emit run_changed();
  emit lanes_changed();
  emit item_changed();
}

void Selection::select(const std::optional<TimelineItem>& item) {
  if (item == item_ || !lanes_) return;
  item_ = item;
  emit item_changed();
}

void Selection::go_to(EventId event) {
  if (!lanes_) return;
  select(item_for_event(lanes_->trace, event));
  emit reveal_requested();
}

}  // namespace copyscope
