#include "engine/app/report/item_details.h"

#include <fmt/core.h>

#include "engine/app/report/text_table.h"
#include "profiling/analysis/event_query.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// "download of chunk 6"
std::string work_name(const Trace& trace, EventId id) {
  const Event event = trace.event(id);
  const std::string kind(name_of(event.kind));
  if (event.chunk != none) return fmt::format("{} of chunk {}", kind, event.chunk);
  return event.place.stream == none ? "page migration"
                                    : fmt::format("{} on stream {}", kind, trace.stream_name(event.place));
}

const char* wait_text(WaitReason reason) {
  switch (reason) {
    case WaitReason::Stream: return "it is next in that stream";
    case WaitReason::Event: return "a CUDA event ties them";
    case WaitReason::DefaultStream: return "the default stream orders them";
    case WaitReason::Guessed: return "it started just as that work ended, though the trace shows no tie";
    default: return "the GPU had no room for it until that work was done or nearly so";
  }
}

void add_work_facts(const LaneIndex& index, EventId id, std::vector<Fact>& facts) {
  const Trace& trace = index.trace;
  const EventId call = trace.columns().call[id];
  if (call != none) {
    facts.push_back({"Issued by", trace.text(trace.columns().name[call]), call});
    facts.push_back({"Queued for", time_text(trace.columns().start[id] - *issue_time(trace, id))});
  }
  if (const Wait wait = index.explainer->wait_of(id); wait.blocker != none) {
    facts.push_back({"Waited for", work_name(trace, wait.blocker), wait.blocker});
    facts.push_back({"Because", wait_text(wait.reason)});
  } else if (call != none) {
    facts.push_back({"Waited for", "only its launch"});
  }
}

void add_call_facts(const LaneIndex& index, EventId id, std::vector<Fact>& facts) {
  const Trace& trace = index.trace;
  if (const auto split = index.explainer->split_of(id)) {
    facts.push_back({"Of which waiting", split->waiting == 0 ? "none" : time_text(split->waiting)});
    facts.push_back({"Of which moving", time_text(split->moving)});
    if (split->blocker != none)
      facts.push_back({"Waited for", work_name(trace, split->blocker), split->blocker});
  }
  if (const std::vector<EventId> work = trace.work_of(id); !work.empty())
    facts.push_back(
        {"Issues", work.size() == 1 ? work_name(trace, work.front()) : counted(std::ssize(work), "operation"),
         work.front()});
  if (const auto event = trace.detail(id, Detail::CudaEvent))
    facts.push_back({"CUDA event", std::to_string(*event)});
  if (const auto record = trace.detail(id, Detail::Awaits))
    facts.push_back(
        {"Recorded on", "stream " + trace.stream_name(trace.place(*record)), static_cast<EventId>(*record)});
}

/// What a tracer saw of a call's arguments.
void add_argument_facts(const Trace& trace, EventId call, std::vector<Fact>& facts) {
  const auto detail = [&](Detail key) { return trace.detail(call, key); };
  if (const auto size = detail(Detail::Size)) facts.push_back({"Size", format_size(*size)});
  if (const auto width = detail(Detail::Width)) {
    std::string shape =
        fmt::format("{} × {} rows", format_size(*width), format_count(detail(Detail::Height).value_or(1)));
    if (const auto depth = detail(Detail::Depth)) shape += " × " + format_count(*depth);
    facts.push_back({"Shape", shape});
    facts.push_back({"Pitch", format_size(detail(Detail::SourcePitch).value_or(0)) + " → " +
                                  format_size(detail(Detail::TargetPitch).value_or(0))});
  }
  const auto source = detail(Detail::SourceAddress);
  if (source) facts.push_back({"From", fmt::format("{:#x}", static_cast<std::uint64_t>(*source))});
  if (const auto target = detail(Detail::TargetAddress))
    facts.push_back({source ? "To" : "Address", fmt::format("{:#x}", static_cast<std::uint64_t>(*target))});
  if (const auto repeat = detail(Detail::Repeated))
    facts.push_back({"Its bytes", *repeat == static_cast<std::int64_t>(Repeat::InPlace)
                                      ? "were on the GPU already"
                                      : "had been sent before"});
}

ItemDetails event_details(const LaneIndex& index, EventId id) {
  const Trace& trace = index.trace;
  const Event event = trace.event(id);
  std::vector<Fact> facts;
  if (event.kind == EventKind::Kernel) facts.push_back({"Name", trace.text(event.name)});
  if (event.bytes != unknown_bytes) facts.push_back({"Size", format_size(event.bytes)});
  if (event.merged > 0) facts.push_back({"Copies in it", format_count(std::int64_t{event.merged} + 1)});
  facts.push_back({"Duration", time_text(event.duration())});
  if (const auto rate = field_figure(trace, id, EventField::Bandwidth))
    facts.push_back({is_transfer(event.kind) ? "On the wire" : "Bandwidth", format_bandwidth(*rate)});
  if (is_copy(event.kind)) facts.push_back({"Memory", memory_text(event)});
  facts.push_back({"Starts at", moment_text(event.start)});
  if (event.place.stream != none) {
    const std::string name = trace.stream_name(event.place);
    const std::string_view order =
        name_of(trace.stream_order(event.place).value_or(StreamOrder::NonBlocking));
    const bool worth_saying =
        order != name_of(StreamOrder::NonBlocking) && name.find(order) == std::string::npos;
    facts.push_back({event.kind == EventKind::Sync ? "Waits for stream" : "Stream",
                     worth_saying ? fmt::format("{}, {}", name, order) : name});
  }
  if (is_gpu_work(event.kind)) add_work_facts(index, id, facts);
  if (is_call(event.kind)) add_call_facts(index, id, facts);
  if (const EventId call = is_call(event.kind) ? id : trace.columns().call[id]; call != none)
    add_argument_facts(trace, call, facts);
  if (event.step != 0) facts.push_back({"Origin", trace.text(event.step)});
  return {event_title(trace, id), "", facts};
}

/// A gap's parts, with those of one title added up, the longest first.
std::vector<std::pair<TimeShare, EventId>> gap_causes(const LaneIndex& index, const TimelineItem& gap) {
  std::vector<std::pair<TimeShare, EventId>> causes;
  for (const GapPart& part : index.explainer->parts_of(gap.device, gap.time)) {
    const std::string call =
        part.cause == Cause::HostBlocked ? index.trace.text(index.trace.columns().name[part.culprit]) : "";
    auto same = std::ranges::find_if(
        causes, [&](const auto& each) { return each.first.cause == part.cause && each.first.call == call; });
    if (same == causes.end()) same = causes.insert(same, {{part.cause, call}, part.culprit});
    same->first.time += part.time.length();
  }
  std::ranges::stable_sort(causes, std::greater(), [](const auto& each) { return each.first.time; });
  return causes;
}

ItemDetails gap_details(const LaneIndex& index, const TimelineItem& gap) {
  const auto causes = gap_causes(index, gap);
  ItemDetails details{
      "Idle gap",
      cause_meaning(causes.front().first),
      {{"Duration", time_text(gap.time.length())}, {"Starts at", moment_text(gap.time.start)}}};
  for (const auto& [share, culprit] : causes)
    details.facts.push_back({cause_title(share), time_text(share.time), culprit});
  if (const EventId next = index.explainer->work_after(gap.device, gap.time); next != none)
    details.facts.push_back({"Ended by", work_name(index.trace, next), next});
  return details;
}

}  // namespace

std::string moment_text(Nanoseconds time) {
  return fmt::format("{}.{:03} µs", format_count(time / microsecond), time % microsecond);
}

std::string memory_text(const Event& copy) {
  return fmt::format("{} → {}", name_of(copy.source), name_of(copy.target));
}

std::string event_title(const Trace& trace, EventId id) {
  const Event event = trace.event(id);
  const std::string name = is_gpu_work(event.kind) || event.kind == EventKind::HostWork
                               ? capitalized(std::string(name_of(event.kind)))
                               : trace.text(event.name);
  return event.chunk == none ? name : fmt::format("{} · chunk {}", name, event.chunk);
}

ItemDetails item_details(const LaneIndex& index, const TimelineItem& item) {
  if (item.event != none) return event_details(index, item.event);
  if (item.kind == LaneKind::Idle) return gap_details(index, item);
  return {"Overlap of copies and kernels",
          "",
          {{"Duration", time_text(item.time.length())}, {"Starts at", moment_text(item.time.start)}}};
}

std::vector<std::string> item_labels(const LaneIndex& index, const TimelineItem& item, bool roomy) {
  const Trace& trace = index.trace;
  const std::string duration = time_text(item.time.length());
  if (item.kind == LaneKind::Overlap) return {"overlap " + duration};
  if (item.kind == LaneKind::Idle) {
    if (!roomy) return {"idle " + duration, "idle"};
    const TimeShare cause = gap_causes(index, item).front().first;
    return {"idle " + duration + " · " + cause_title(cause), cause_title(cause), "idle " + duration};
  }
  const Event event = trace.event(item.event);
  const std::string& name = trace.text(event.name);
  if (event.kind == EventKind::Sync) return {name + " · waiting", "waiting"};
  if (event.kind == EventKind::HostWork) return {trace.text(event.step), "CPU"};
  if (!is_gpu_work(event.kind)) return {name};
  const std::string chunk = event.chunk == none ? "" : fmt::format("chunk {} · ", event.chunk);
  std::vector<std::string> labels;
  if (event.bytes != unknown_bytes) {
    const std::string size = chunk + format_size(event.bytes);
    if (roomy) labels.push_back(size + " · " + format_bandwidth(ratio(event.bytes, event.duration())));
    labels.push_back(size);
  } else {
    if (roomy && !name.empty())
      labels.push_back(chunk + name.substr(0, name.find_first_of("(<", 1)) + " · " + duration);
    labels.push_back(chunk + duration);
  }
  if (event.chunk != none) labels.push_back(std::to_string(event.chunk));
  return labels;
}

}  // namespace copyscope
