#include "profiling/structure/scope.h"

#include <fmt/core.h>

#include "profiling/base/error.h"
#include "profiling/structure/ranges.h"

namespace copyscope {

std::string Subject::text() const {
  std::string words = range.empty() ? "" : "in the range " + range;
  if (stretch)
    words += fmt::format(
        "{}from {} to {}", words.empty() ? "" : " ", format_duration(static_cast<double>(stretch->start)),
        stretch->end == end_of_any_run ? "the end" : format_duration(static_cast<double>(stretch->end)));
  return words;
}

std::uint32_t interval_at(const std::vector<Interval>& intervals, Nanoseconds time) {
  const auto after = std::ranges::upper_bound(intervals, time, {}, &Interval::start);
  if (after == intervals.begin() || std::prev(after)->end <= time) return none;
  return static_cast<std::uint32_t>(after - intervals.begin() - 1);
}

Scope::Scope(const Trace& trace, const Subject& subject) {
  if (subject.is_whole()) return;
  if (subject.range.empty()) {
    take_stretch(trace, {subject.stretch->start, std::min(subject.stretch->end, trace.length())});
  } else {
    take_range(trace, subject);
  }
  if (time_.intervals().empty())
    throw bad_input(fmt::format("The run has no time {}. It lasts {}.", subject.text(),
                                format_duration(static_cast<double>(trace.length()))));
  filter_ = TimeFilter(time_);
}

void Scope::take_stretch(const Trace& trace, Interval stretch) {
  const EventColumns& events = trace.columns();
  time_.add(stretch);
  // Where the host ran ahead, the calls behind the stretch's work were made before it.
  std::map<std::uint32_t, Nanoseconds> first_call;
  for (const Place& place : trace.tables().places) first_call[place.process] = stretch.start;
  const EventId end = trace.started_before(stretch.end);
  for (EventId id = trace.started_before(stretch.start); id < end; ++id) {
    if (events.call[id] == none) continue;
    Nanoseconds& first = first_call[trace.place(id).process];
    first = std::min(first, events.start[events.call[id]]);
  }
  for (const auto& [process, start] : first_call) windows_[process].add({start, stretch.end});
}

void Scope::take_range(const Trace& trace, const Subject& subject) {
  const EventColumns& events = trace.columns();
  by_issue_ = true;
  const Interval limits = subject.stretch.value_or(Interval{0, trace.length()});
  for (const EventId id : ranges_called(trace, subject.range))
    windows_[trace.place(id).process].add(
        {std::max(limits.start, events.start[id]), std::min(limits.end, events.end[id])});

  // Each window's work, from its first start to its last end.
  std::map<std::uint32_t, std::vector<Interval>> work;
  for (const auto& [process, own] : windows_) work[process].resize(own.intervals().size());
  for (EventId id = 0; id < trace.size(); ++id) {
    if (events.call[id] == none) continue;
    const std::uint32_t process = trace.place(id).process;
    const std::uint32_t window = interval_at(windows(process), events.start[events.call[id]]);
    if (window == none) continue;
    Interval& span = work[process][window];
    span = {span.end == 0 ? events.start[id] : span.start, std::max(span.end, events.end[id])};
  }
  std::vector<Interval> all;
  for (const auto& [process, own] : windows_) {
    std::ranges::copy(own.intervals(), std::back_inserter(all));
    std::ranges::copy(work[process], std::back_inserter(all));
  }
  time_ = union_of(std::move(all));
}

const std::vector<Interval>& Scope::windows(std::uint32_t process) const {
  static const std::vector<Interval> no_windows;
  const auto found = windows_.find(process);
  return found == windows_.end() ? no_windows : found->second.intervals();
}

bool Scope::was_issued_within(const Trace& trace, EventId id) const {
  const EventColumns& events = trace.columns();
  const EventId call = is_call(events.kind[id]) ? id : events.call[id];
  if (call == none) return filter_.admits({events.start[id], events.end[id]});
  return interval_at(windows(trace.place(call).process), events.start[call]) != none;
}

}  // namespace copyscope
