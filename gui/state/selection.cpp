#include "gui/state/selection.h"

#include "engine/session/trace_run.h"

namespace copyscope {

Selection::Selection(const Document& document) : document_(document) {
  const auto start_over = [this] {
    following_ = false;
    index_.reset();
    compare_with(std::nullopt);
    show(document_.session().first_to_show());
  };
  connect(&document, &Document::was_reset, this, start_over);
  connect(&document, &Document::sweep_removed, this, start_over);
  // A change to notes that cannot be seen, as by Undo, would pass unnoticed.
  connect(&document, &Document::markup_changed, this, [this](RunIndex changed) {
    if (changed == other_index_) other_->runs.front().markup = document_.session().run(changed).markup;
    if (changed == other_index_ && changed != index_) return;
    show_run(changed);
    if (limited_) limited_->markup = document_.session().run(changed).markup;
  });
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
  return !index_ ? nullptr : limited_ ? &*limited_ : &sweep()->runs[index_->run];
}

Sweep Selection::sweep_as_shown() const {
  Sweep shown = *sweep();
  shown.runs[index_->run] = *run();
  return shown;
}

void Selection::limit_to(const std::string& range) {
  if (!lanes()) return;
  const auto apply = [this, range](std::optional<Run> limited) {
    limit_ = range;
    limited_ = std::move(limited);
    emit run_changed();
    emit limit_changed();
  };
  limiter_.start(
      [whole = sweep()->runs[index_->run], index = lanes(), range](const Task& task) {
        return range.empty() ? std::nullopt
                             : std::optional(limited_to_range(whole, index->trace, range, task));
      },
      apply, [](const QString& /*message*/) {});
}

void Selection::show_run(RunIndex index) {
  following_ = false;
  if (index_ != index || !load_error().isEmpty()) show(index);
}

void Selection::finish_following() {
  const std::vector<Sweep>& sweeps = document_.session().sweeps;
  if (!following_ || sweeps.empty() || sweeps.back().runs.empty()) return;
  show_run({sweeps.size() - 1, sweeps.back().fastest().value_or(0)});
}

void Selection::load(std::size_t side, const Run* run) {
  Side& own = sides_.at(side);
  own.lanes.reset();
  own.error.clear();
  own.loader.cancel();
  if (run == nullptr || !run->trace) return;
  own.loader.start(
      [packed = run->trace](const Task& task) {
        return index_lanes(unpack_trace(*packed, task.part(0, 0.5)), task.part(0.5, 1));
      },
      [this, side](std::shared_ptr<const LaneIndex> lanes) {
        sides_.at(side).lanes = std::move(lanes);
        emit lanes_changed(side);
      },
      [this, side](const QString& message) {
        sides_.at(side).error =
            message.isEmpty()
                ? "Loading was cancelled. Choose the run again, or press Ctrl+Page Down, to see its timeline."
                : message;
        emit lanes_changed(side);
      });
}

void Selection::show(const std::optional<RunIndex>& index) {
  index_ = index;
  pick_.reset();
  limit_.clear();
  limited_.reset();
  limiter_.cancel();
  gap_finder_.cancel();
  load(0, run());
  measure(std::nullopt);
  emit run_changed();
  emit lanes_changed(0);
  emit pick_changed();
}

void Selection::compare_with(RunIndex index) {
  compare_with(document_.session().sweeps.at(index.sweep).with_only(index.run));
  other_index_ = index;
  emit other_changed();
}

void Selection::compare_with(std::optional<Sweep> other) {
  if (!other && !other_) return;
  if (pick_ && pick_->side == 1) select(std::nullopt);
  other_ = std::move(other);
  other_index_.reset();
  load(1, other_ ? &other_->runs.front() : nullptr);
  emit other_changed();
  emit lanes_changed(1);
}

void Selection::select(const std::optional<Pick>& pick) {
  if (pick == pick_ || (pick && !lanes(pick->side))) return;
  pick_ = pick;
  emit pick_changed();
}

void Selection::go_to(const Pick& pick) {
  select(pick);
  if (pick_) emit reveal_requested(false);
}

void Selection::go_to(EventId event, std::size_t side) {
  if (lanes(side)) go_to({item_for_event(lanes(side)->trace, event), side});
}

void Selection::go_to_worst(std::uint32_t device, const TimeShare& share) {
  if (!lanes() || !is_idle(share.cause)) return;
  gap_finder_.start([index = lanes(), device,
                     share](const Task& task) { return index->explainer->worst_gap(device, share, task); },
                    [this, device](const std::optional<Interval>& gap) {
                      if (!gap) return;
                      select(Pick{{LaneKind::Idle, *gap, none, device}});
                      emit reveal_requested(true);
                    },
                    [](const QString& /*message*/) {});
}

void Selection::measure(const std::optional<Interval>& range) {
  range_ = range && range->length() > 0 && lanes() ? range : std::nullopt;
  range_totals_.reset();
  adder_.cancel();
  if (range_) {
    adder_.start(
        [index = lanes(), filter = TimeFilter(*range_)](const Task& task) {
          return RangeTotals{device_totals(index->trace, filter), index->explainer->budgets(filter, task)};
        },
        [this](RangeTotals totals) {
          range_totals_ = std::move(totals);
          emit range_changed();
        },
        [this](const QString& /*message*/) { measure(std::nullopt); });
  }
  emit range_changed();
}

}  // namespace copyscope
