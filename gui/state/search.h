#pragma once

#include "gui/state/selection.h"

namespace copyscope {

using EventList = std::shared_ptr<const std::vector<EventId>>;

constexpr const char* search_help =
    "Words match an event's kind, name, step or memory: upload pageable\n"
    "Also: communication, rank 3, stream 2, chunk 7, -memset, >1 MiB, <10 us\nEnter goes to the next match.";

/// The one search of the run on show, which marks the timeline and filters the table.
class Search : public QObject {
  Q_OBJECT

 public:
  explicit Search(Selection& selection);

  const QString& text() const { return text_; }
  void set_text(const QString& text);

  /// Makes these events the matches, in place of any search. Null takes them away again.
  void light(EventList events);

  /// In order of start. Null while there is nothing to search for, or no answer.
  const EventList& matches() const { return matches_; }
  bool running() const { return job_.running(); }
  /// "3 of 120", "no match", or what is wrong with the text.
  QString status() const;

  /// Selects the next match after the selection, going round at the end. It waits for a search under way.
  void step(bool forward);

 signals:
  void text_changed();
  void matches_changed();

 private:
  void start();

  Selection& selection_;
  QString text_;
  QString error_;
  EventList matches_;
  std::optional<bool> wanted_step_;
  Job job_{"Searching"};
};

}  // namespace copyscope
