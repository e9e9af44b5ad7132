#include "gui/state/selection.h"

namespace copyscope {

Selection::Selection(const Document& document) : document_(document) {
  connect(&document, &Document::was_reset, this, &Selection::start_over);
  connect(&document, &Document::sweep_removed, this, &Selection::start_over);
  connect(&document, &Document::markup_changed, this, [this](RunIndex changed, bool only_slides) {
    copy_markup();
    if (slide_ && changed == index_) {
      // A slide that comes or goes renumbers the others.
      const std::vector<NamedView>& views = document_.session().run(changed).markup.views;
      if (views.size() != slides_of_run_) leave_slide();
    }
    // Undo may change the notes of another run, which is then shown so that the change is noticed.
    if (changed != other_index_ && changed != index_ && !only_slides) show_run(changed);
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

const Study* Selection::study() const {
  const LoadedRun& loaded = sides_[0].loaded;
  if (loaded.part) return &*loaded.part;
  return loaded.whole ? &*loaded.whole : nullptr;
}

const Run* Selection::run() const {
  if (!index_) return nullptr;
  return study() != nullptr ? &study()->run : &sweep()->runs[index_->run];
}

const Run* Selection::focus() const {
  return study() != nullptr ? &study()->focus : run();
}

std::shared_ptr<const Structure> Selection::structure() const {
  return study() != nullptr ? study()->structure : nullptr;
}

std::pair<RunRef, RunRef> Selection::compared() const {
  const LoadedRun& loaded = sides_[1].loaded;
  const Run* b = &other_->runs.front();
  if (loaded.whole) b = &loaded.whole->run;
  if (loaded.part && loaded.part->run.subject == subject_) b = &loaded.part->run;
  const Run* a = b->subject == subject_ || !whole() ? run() : &whole()->run;
  return {{sweep(), a}, {&*other_, b}};
}

std::optional<Comparison> Selection::comparison() const {
  if (!index_ || !other_ || sides_[1].limiter.running()) return std::nullopt;
  if (loading() && (sweep()->is_of_a_program() || !subject_.is_whole())) return std::nullopt;
  const auto [a, b] = compared();
  Comparison result = compare_runs(a, b);
  if (a.run->subject != subject_)
    result.caveats.insert(result.caveats.begin(), missing_subject_text(subject_));
  return result;
}

void Selection::copy_markup() {
  if (other_index_) other_->runs.front().markup = document_.session().run(*other_index_).markup;
  for (const auto& [side, index] : {std::pair{0, index_}, {1, other_index_}}) {
    LoadedRun& loaded = sides_.at(side).loaded;
    for (std::optional<Study>* each : {&loaded.whole, &loaded.part}) {
      if (index && *each) (*each)->run.markup = document_.session().run(*index).markup;
    }
  }
}

Sweep Selection::sweep_as_shown() const {
  Sweep shown = *sweep();
  shown.runs[index_->run] = *run();
  return shown;
}

void Selection::limit_to(const Subject& subject) {
  if (sides_[0].loader.running()) return load(0, subject);
  sides_[0].limiter.cancel();
  if (!lanes() || subject == subject_) return;
  const auto apply = [this, subject](std::optional<Study> part) {
    subject_ = subject;
    sides_[0].loaded.part = std::move(part);
    copy_markup();
    limit_other();
    emit run_changed();
    emit limit_changed();
  };
  if (subject == Subject()) return apply(std::nullopt);
  sides_[0].limiter.start([alone = sweep()->with_only(index_->run), index = lanes(),
                           subject](const Task& task) { return study_run(alone, index, subject, task); },
                          apply,
                          [this](const QString& message) {
                            if (!message.isEmpty()) emit limit_refused(message);
                          });
}

void Selection::limit_other() {
  Side& own = sides_[1];
  own.limiter.cancel();
  if (!own.loaded.whole || subject_ == Subject() ||
      (own.loaded.part && own.loaded.part->run.subject == subject_))
    return;
  own.limiter.start([alone = *other_, index = lanes(1), subject = subject_](
                        const Task& task) { return study_part(alone, index, subject, task); },
                    [this](std::optional<Study> part) {
                      sides_[1].loaded.part = std::move(part);
                      copy_markup();
                      emit other_limit_changed();
                    },
                    [this](const QString& /*message*/) { compare_with(std::nullopt); });
}

void Selection::show_run(RunIndex index) {
  following_ = false;
  if (index_ != index || !load_error().isEmpty()) show(index);
}

void Selection::finish_following() {
  const std::vector<Sweep>& sweeps = document_.session().sweeps;
  if (!following_ || sweeps.empty() || sweeps.back().runs.empty()) return;
  const Sweep& last = sweeps.back();
  std::optional<std::size_t> upper = last.run_called(followed_pair_[0]);
  std::optional<std::size_t> lower = last.run_called(followed_pair_[1]);
  if (follows_new_variant_) {
    // Steps that were in no variant are now the first variant, and the names of their runs start with its
    // name.
    const std::string first = variant_of(last.runs.front().parameters);
    if (!upper) upper = last.run_called(first + ", " + followed_pair_[0]).value_or(0);
    lower = last.rivals_of(*upper).back();
  }
  // Extrapolated runs are not stacked, as their timelines cover different parts of the work.
  const auto is_drawn_whole = [&](std::optional<std::size_t> run) {
    return run && last.runs[*run].trace && !last.runs[*run].is_extrapolated();
  };
  show_run({sweeps.size() - 1, upper ? *upper : last.fastest().value_or(0)});
  if (is_drawn_whole(upper) && is_drawn_whole(lower) && upper != lower)
    compare_with(RunIndex{sweeps.size() - 1, *lower});
}

void Selection::follow_new_variant() {
  compare_with(std::nullopt);
  follows_new_variant_ = index_.has_value();
  if (index_) followed_pair_ = {run()->name};
}

void Selection::start_following() {
  followed_pair_ = {};
  follows_new_variant_ = false;
  if (index_ && other_index_ && other_index_->sweep == index_->sweep) {
    followed_pair_ = {run()->name, other_->runs.front().name};
    compare_with(std::nullopt);
  }
  following_ = true;
}

std::optional<SlideIndex> Selection::slide_index() const {
  return slide_ ? std::optional(SlideIndex{*index_, *slide_}) : std::nullopt;
}

const NamedView* Selection::slide() const {
  return slide_ ? &slide_at(document_.session(), *slide_index()) : nullptr;
}

const std::vector<Note>& Selection::notes(std::size_t side) const {
  static const std::vector<Note> no_notes;
  if (slide() != nullptr && slide()->notes) return slide()->notes->at(side);
  const std::optional<RunIndex>& own = side == 0 ? index_ : other_index_;
  return own ? document_.session().run(*own).markup.notes : no_notes;
}

void Selection::show_slide(SlideIndex index) {
  const std::optional<RunIndex> lower = compared_on(document_.session(), index);
  if (!lower) compare_with(std::nullopt);
  show_run(index.run);
  if (lower && lower != other_index_) compare_with(*lower);
  select(std::nullopt);
  measure(std::nullopt);
  slide_ = index.view;
  slides_of_run_ = document_.session().run(index.run).markup.views.size();
  emit slide_changed();
}

void Selection::leave_slide() {
  if (std::exchange(slide_, std::nullopt)) emit slide_changed();
}

void Selection::finish_loading(std::size_t side) {
  if (side == 0 && sides_[0].loaded.part) subject_ = sides_[0].loaded.part->run.subject;
  copy_markup();
  limit_other();
  if (side == 0 && (sweep()->is_of_a_program() || subject_ != Subject())) emit run_changed();
  emit lanes_changed(side);
}

void Selection::load(std::size_t side, const Subject& subject) {
  Side& own = sides_.at(side);
  own.loaded = {};
  own.error.clear();
  own.loader.cancel();
  own.limiter.cancel();
  if (side == 0 ? !index_ : !other_) return;
  Sweep alone = side == 0 ? sweep()->with_only(index_->run) : *other_;
  if (!alone.runs.front().trace) return;
  own.loader.start(
      [alone = std::move(alone), subject, as_it_is = side == 1 && other_is_predicted_](const Task& task) {
        if (!as_it_is) return load_run(alone, subject, task);
        return LoadedRun{
            index_lanes(unpack_trace(*alone.runs.front().trace, task.part(0, 0.5)), task.part(0.5, 1))};
      },
      [this, side](LoadedRun loaded) {
        sides_.at(side).loaded = std::move(loaded);
        finish_loading(side);
      },
      [this, side](const QString& message) {
        sides_.at(side).error =
            message.isEmpty()
                ? "Loading was cancelled. Choose the run again, or press Ctrl+Page Down, to see its timeline."
                : message;
        finish_loading(side);
      });
}

void Selection::set_run(const std::optional<RunIndex>& index) {
  index_ = index;
  slide_.reset();
  pick_.reset();
  subject_ = {};
  iteration_.reset();
  range_.reset();
  range_totals_.reset();
  for (Job* job : {&sides_[1].limiter, &adder_, &gap_finder_}) job->cancel();
  load(0);
}

void Selection::set_other(std::optional<Sweep> other, const std::optional<RunIndex>& index) {
  if (pick_ && pick_->side == 1) pick_.reset();
  slide_.reset();
  other_ = std::move(other);
  other_index_ = index;
  load(1);
}

void Selection::announce_run() {
  emit range_changed();
  emit run_changed();
  emit lanes_changed(0);
  emit iteration_changed();
  emit pick_changed();
  emit slide_changed();
}

void Selection::announce_other() {
  emit other_changed();
  emit lanes_changed(1);
  emit slide_changed();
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
  other_is_predicted_ = false;
  stack(document_.session().sweeps.at(index.sweep).with_only(index.run), index);
}

void Selection::compare_with(std::optional<Sweep> prediction) {
  other_is_predicted_ = true;
  if (prediction || other_) stack(std::move(prediction), std::nullopt);
}

void Selection::compare_with_file(Sweep alone) {
  other_is_predicted_ = false;
  stack(std::move(alone), std::nullopt);
}

void Selection::set_iteration(const std::optional<IterationIndex>& iteration) {
  if (std::exchange(iteration_, iteration) != iteration) emit iteration_changed();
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

void Selection::zoom_to(EventId event) {
  go_to(event);
  emit reveal_requested(true);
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
