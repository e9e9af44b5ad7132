#include "gui/state/selection.h"

#include "engine/app/session/trace_run.h"

namespace copyscope {

Selection::Selection(const Document& document) : document_(document) {
  connect(&document, &Document::was_reset, this, &Selection::start_over);
  connect(&document, &Document::sweep_removed, this, &Selection::start_over);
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
      [alone = sweep()->with_only(index_->run), index = lanes(), range](const Task& task) {
        return range.empty() ? std::nullopt
                             : std::optional(with_structure(alone, alone.runs.front(),
                                                            Structure({index, &index->trace}, {range},
                                                                      index->explainer->dependencies(), task),
                                                            index->explainer.get(), task));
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

void Selection::set_run(const std::optional<RunIndex>& index) {
  index_ = index;
  pick_.reset();
  limit_.clear();
  limited_.reset();
  range_.reset();
  range_totals_.reset();
  for (Job* job : {&limiter_, &adder_, &gap_finder_}) job->cancel();
  load(0, run());
}

void Selection::set_other(std::optional<Sweep> other, const std::optional<RunIndex>& index) {
  if (pick_ && pick_->side == 1) pick_.reset();
  other_ = std::move(other);
  other_index_ = index;
  load(1, other_ ? &other_->runs.front() : nullptr);
}

void Selection::announce_run() {
  emit range_changed();
  emit run_changed();
  emit lanes_changed(0);
  emit pick_changed();
}

void Selection::announce_other() {
  emit other_changed();
  emit lanes_changed(1);
}

void Selection::start_over() {
  const bool was_comparing = other_.has_value();
  following_ = false;
  set_other(std::nullopt, std::nullopt);
  set_run(document_.session().first_to_show());
  announce_run();
  if (was_comparing) announce_other();
}

void Selection::show(RunIndex index) {
  set_run(index);
  announce_run();
}

void Selection::stack(std::optional<Sweep> other, const std::optional<RunIndex>& index) {
  const std::optional<Pick> before = pick_;
  set_other(std::move(other), index);
  announce_other();
  if (pick_ != before) emit pick_changed();
}

void Selection::compare_with(RunIndex index) {
  stack(document_.session().sweeps.at(index.sweep).with_only(index.run), index);
}

void Selection::compare_with(std::optional<Sweep> other) {
  if (other || other_) stack(std::move(other), std::nullopt);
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
