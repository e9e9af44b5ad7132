#include "engine/report/item_details.h"

#include <algorithm>

#include <fmt/core.h>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string time_text(Nanoseconds time) {
  return format_duration(static_cast<double>(time));
}

/// To the nanosecond, as the event may be far shorter than the time before it.
std::string moment_text(Nanoseconds time) {
  return fmt::format("{}.{:03} µs", format_count(time / microsecond), time % microsecond);
}

std::string event_title(const Trace& trace, EventId id) {
  const Event event = trace.event(id);
  const std::string name = is_gpu_work(event.kind) || event.kind == EventKind::HostWork
                               ? capitalized(std::string(name_of(event.kind)))
                               : trace.text(event.name);
  return event.chunk == none ? name : fmt::format("{} · chunk {}", name, event.chunk);
}

ItemDetails event_details(const Trace& trace, EventId id) {
  const Event event = trace.event(id);
  std::vector<Fact> facts;
  if (event.kind == EventKind::Kernel) facts.push_back({"Name", trace.text(event.name)});
  if (event.bytes != unknown_bytes) facts.push_back({"Size", format_size(event.bytes)});
  if (event.merged > 0) facts.push_back({"Copies in it", format_count(std::int64_t{event.merged} + 1)});
  facts.push_back({"Duration", time_text(event.duration())});
  if (event.bytes > 0 && event.duration() > 0) {
    facts.push_back({is_transfer(event.kind) ? "On the wire" : "Bandwidth",
                     format_bandwidth(ratio(event.bytes, event.duration()))});
  }
  if (is_copy(event.kind))
    facts.push_back({"Memory", fmt::format("{} → {}", name_of(event.source), name_of(event.target))});
  facts.push_back({"Starts at", moment_text(event.start)});
  if (event.place.stream != none)
    facts.push_back(
        {event.kind == EventKind::Sync ? "Waits for stream" : "Stream", trace.stream_name(event.place)});
  if (const EventId call = trace.columns().call[id]; call != none) {
    const Event issued = trace.event(call);
    facts.push_back({"Issued by", trace.text(issued.name), call});
    facts.push_back({"Queued for", time_text(std::max<Nanoseconds>(0, event.start - issued.end))});
  }
  if (is_call(event.kind)) {
    const std::vector<EventId> work = trace.work_of(id);
    if (!work.empty())
      facts.push_back(
          {"Issues",
           work.size() == 1 ? event_title(trace, work.front()) : counted(std::ssize(work), "operation"),
           work.front()});
  }
  if (event.step != 0) facts.push_back({"Step", trace.text(event.step)});
  return {event_title(trace, id), facts};
}

/// The GPU work that ends an idle gap.
EventId work_starting_at(const Trace& trace, Nanoseconds time) {
  const std::vector<Nanoseconds>& starts = trace.columns().start;
  for (auto id = static_cast<EventId>(std::ranges::lower_bound(starts, time) - starts.begin());
       id < trace.size() && starts[id] == time; ++id) {
    if (is_gpu_work(trace.columns().kind[id])) return id;
  }
  return none;
}

}  // namespace

ItemDetails item_details(const Trace& trace, const TimelineItem& item) {
  if (item.event != none) return event_details(trace, item.event);
  ItemDetails details{
      item.kind == LaneKind::Idle ? "Idle gap" : "Overlap of copies and kernels",
      {{"Duration", time_text(item.time.length())}, {"Starts at", moment_text(item.time.start)}}};
  if (const EventId next = item.kind == LaneKind::Idle ? work_starting_at(trace, item.time.end) : none;
      next != none) {
    details.facts.push_back({"Ended by", event_title(trace, next), next});
  }
  return details;
}

std::vector<std::string> item_labels(const Trace& trace, const TimelineItem& item) {
  const std::string duration = time_text(item.time.length());
  if (item.event == none) return {(item.kind == LaneKind::Idle ? "idle " : "overlap ") + duration};
  const Event event = trace.event(item.event);
  const std::string& name = trace.text(event.name);
  if (event.kind == EventKind::Sync) return {name + " · waiting", "waiting"};
  if (event.kind == EventKind::HostWork) return {trace.text(event.step), "CPU"};
  if (!is_gpu_work(event.kind)) return {name};
  std::vector<std::string> labels{name + " · " + duration, duration};
  if (event.bytes != unknown_bytes)
    labels = {format_size(event.bytes) + " · " + format_bandwidth(ratio(event.bytes, event.duration())),
              format_size(event.bytes)};
  if (event.chunk != none) {
    const std::string chunk = fmt::format("chunk {}", event.chunk);
    return {chunk + " · " + labels.front(), chunk + " · " + labels.back(), std::to_string(event.chunk)};
  }
  return labels;
}

}  // namespace copyscope
