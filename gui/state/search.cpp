#include "gui/state/search.h"

#include "profiling/analysis/event_query.h"

namespace copyscope {

Search::Search(Selection& selection) : selection_(selection) {
  connect(&selection, &Selection::lanes_changed, this, [this](std::size_t side) {
    if (side != 0) return;
    matches_.reset();
    start();
  });
}

void Search::set_text(const QString& text) {
  if (text == text_) return;
  text_ = text;
  emit text_changed();
  start();
}

void Search::light(EventList events) {
  if (!events && !text_.isEmpty()) return;
  set_text("");
  matches_ = std::move(events);
  emit matches_changed();
}

void Search::start() {
  job_.cancel();
  error_.clear();
  wanted_step_.reset();
  const auto answer = [this](EventList matches) {
    matches_ = std::move(matches);
    emit matches_changed();
    if (const auto forward = std::exchange(wanted_step_, std::nullopt)) step(*forward);
  };
  if (text_.trimmed().isEmpty() || !selection_.lanes()) {
    answer(nullptr);
    return;
  }
  job_.start(
      [lanes = selection_.lanes(), text = text_.toStdString()](const Task& task) {
        return std::make_shared<const std::vector<EventId>>(EventQuery(text).find_in(lanes->trace, task));
      },
      answer,
      [this, answer](const QString& message) {
        error_ = message.isEmpty() ? "cancelled" : message;
        answer(nullptr);
      });
  if (!matches_) emit matches_changed();
}

QString Search::status() const {
  if (!matches_) return error_;
  if (matches_->empty()) return "no match";
  const auto count = [](std::int64_t number) { return QString::fromStdString(format_count(number)); };
  const std::optional<Pick>& pick = selection_.pick();
  const EventId event = pick && pick->side == 0 ? pick->item.event : none;
  const auto found = std::ranges::lower_bound(*matches_, event);
  return found != matches_->end() && *found == event
             ? count(found - matches_->begin() + 1) + " of " + count(std::ssize(*matches_))
             : count(std::ssize(*matches_)) + " found";
}

void Search::step(bool forward) {
  if (job_.running()) wanted_step_ = forward;
  if (job_.running() || !matches_ || matches_->empty()) return;
  const std::optional<Pick>& pick = selection_.pick();
  const bool on_event = pick && pick->side == 0 && pick->item.event != none;
  const EventId from = on_event ? pick->item.event + (forward ? 1 : 0)
                                : selection_.lanes()->trace.started_before(pick ? pick->item.time.start : 0);
  const std::int64_t count = std::ssize(*matches_);
  const std::int64_t next = std::ranges::lower_bound(*matches_, from) - matches_->begin();
  selection_.go_to((*matches_)[(next + (forward ? 0 : count - 1)) % count]);
}

}  // namespace copyscope
