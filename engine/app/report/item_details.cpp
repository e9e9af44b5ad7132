#include "engine/app/report/item_details.h"

#include <fmt/core.h>

#include "engine/app/report/buffer_report.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/text_table.h"
#include "profiling/analysis/event_query.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// "download of chunk 6"
std::string work_name(const Trace& trace, EventId id) {
  const Event event = trace.event(id);
  const std::string kind =
      trace.is_communication(id) ? operation_of(trace, id) : std::string(name_of(event.kind));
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
void add_argument_facts(const LaneIndex& index, EventId call, std::vector<Fact>& facts) {
  const Trace& trace = index.trace;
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
  const DataFlow& data = index.explainer->dependencies()->data();
  std::vector<std::string> buffers;
  for (const BufferUse& use : data.uses_of(call)) {
    if (use.buffer != none)
      buffers.push_back((use.is_guessed ? "like " : "") + data.buffers()[use.buffer].name);
    if (!effect_text(use.effect).empty())
      facts.push_back({"Its bytes", std::string(effect_text(use.effect))});
  }
  if (!buffers.empty())
    facts.push_back({buffers.size() > 1 ? "Buffers" : "Buffer", join_words(buffers, "and")});
  if (const auto repeat = detail(Detail::Repeated);
      repeat && *repeat < static_cast<std::int64_t>(Repeat::Changes))
    facts.push_back({"Its bytes", "had been sent before"});
}

/// The labels of a transfer whose buffer is known, the fullest first.
std::vector<std::string> buffer_labels(const LaneIndex& index, EventId copy) {
  const DataFlow& data = index.explainer->dependencies()->data();
  const BufferUse* use = data.transfer_of(index.trace.columns().call[copy]);
  if (use == nullptr || use->buffer == none) return {};
  const std::string label = data.buffers()[use->buffer].name + " · " + format_size(use->bytes);
  if (use->role == BufferRole::Upload && use->effect == UploadEffect::Unknown && !use->is_kept) {
    if (const UploadCounts& habit = data.habits()[use->habit].uploads;
        habit.unchanged() == std::max<std::int64_t>(1, habit.compared()))
      return {label + " · by a sample, the GPU already has these bytes", label + " · likely needless", label};
  }
  if (use->effect != UploadEffect::RoundTrip && use->effect != UploadEffect::Repeats) return {label};
  return {label + " · the GPU already has these bytes", label + " · needless", label};
}

/// "Rank 3, GPU 3". For the host's events it is the process alone.
std::string owner_of(const LaneIndex& index, EventId id) {
  const Place& place = index.trace.place(id);
  std::string owner = index.several_processes ? process_title(index.trace, place.process) : "";
  if (is_gpu_work(index.trace.columns().kind[id]))
    owner += fmt::format("{}GPU {}", owner.empty() ? "" : ", ", place.device);
  return owner;
}

/// Null if the trace lacks the kernel's partners.
const Meeting* meeting_of_kernel(const LaneIndex& index, EventId kernel) {
  const Collectives& collectives = index.explainer->dependencies()->collectives();
  const std::uint32_t number = collectives.meeting_of(kernel);
  return number == none ? nullptr : &collectives.meetings()[number];
}

std::string rank_title_of(const LaneIndex& index, EventId kernel) {
  const std::uint32_t rank = index.rank_of(kernel);
  return rank == none ? owner_of(index, kernel) : index.ranks[rank].title;
}

/// Returns what the reader should know about those facts.
std::string add_collective_facts(const LaneIndex& index, EventId id, std::vector<Fact>& facts) {
  const Trace& trace = index.trace;
  const Event event = trace.event(id);
  const Meeting* meeting = meeting_of_kernel(index, id);
  const Nanoseconds from = moving_from(index, id);
  CollectiveTotals one{
      .operation = operation_of(trace, id), .group_size = event.group_size, .moving = event.end - from};
  if (one.group_size == 0 && meeting != nullptr) one.group_size = std::ssize(meeting->kernels);
  if (event.bytes != unknown_bytes) one.bytes = event.bytes;
  // A send has one partner, however large its group is.
  const bool lacks_ranks =
      meeting == nullptr || (std::ssize(meeting->kernels) < one.group_size && one.operation != "send_recv");

  if (meeting == nullptr) {
    facts.push_back({"Of which waiting", "cannot be known"});
  } else {
    facts.push_back({"Of which waiting", from == event.start ? "none" : time_text(from - event.start)});
    facts.push_back({"Of which moving", time_text(one.moving)});
    facts.push_back(meeting->last() == id
                        ? Fact{"Last to arrive", "this rank"}
                        : Fact{"Last to arrive", rank_title_of(index, meeting->last()), meeting->last()});
  }
  if (const std::optional<double> rate = one.bus_bandwidth())
    facts.push_back({"Bus bandwidth", (lacks_ranks ? "at least " : "") + format_bandwidth(*rate)});
  if (event.group != 0) facts.push_back({"Group", trace.text(event.group)});
  if (one.group_size > 0) facts.push_back({"Group size", counted(one.group_size, "rank")});
  if (meeting == nullptr)
    return "The trace lacks the other ranks' side of this collective, so it cannot be known how long it "
           "waited, or which rank came last. Open all ranks' files together.";
  if (lacks_ranks)
    return "The trace lacks some ranks of its group, so what counts as moving may be waiting for one of "
           "them.";
  return one.bytes ? "" : "The trace does not have its size, and so not its bandwidth.";
}

void add_peer_facts(const LaneIndex& index, const Event& copy, std::vector<Fact>& facts) {
  for (const auto& [label, device] : {std::pair{"Source", copy.from_device}, {"Destination", copy.to_device}})
    facts.push_back({label, device == none ? "not in the trace" : device_title(index.ranks, device)});
}

ItemDetails event_details(const LaneIndex& index, EventId id) {
  const Trace& trace = index.trace;
  const Event event = trace.event(id);
  std::vector<Fact> facts;
  if (const std::string owner = index.several_owners ? owner_of(index, id) : ""; !owner.empty())
    facts.push_back({"On", owner});
  const bool communicates = trace.is_communication(id);
  if (event.kind == EventKind::Kernel && !communicates) facts.push_back({"Name", trace.text(event.name)});
  if (event.bytes != unknown_bytes) facts.push_back({"Size", format_size(event.bytes)});
  if (event.merged > 0) facts.push_back({"Copies in it", format_count(std::int64_t{event.merged} + 1)});
  facts.push_back({"Duration", time_text(event.duration())});
  const std::string meaning = communicates ? add_collective_facts(index, id, facts) : "";
  if (event.kind == EventKind::PeerCopy) add_peer_facts(index, event, facts);
  if (const auto rate = field_figure(trace, id, EventField::Bandwidth))
    facts.push_back({"Bandwidth", format_bandwidth(*rate)});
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
    add_argument_facts(index, call, facts);
  // The title has its operation, so its long name can wait.
  if (communicates) facts.push_back({"Name", trace.text(event.name)});
  if (event.step != 0) facts.push_back({"Origin", trace.text(event.step)});
  return {event_title(trace, id), meaning, facts};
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
  if (time >= second) return fmt::format("{}.{:09} s", time / second, time % second);
  if (time >= millisecond) return fmt::format("{}.{:06} ms", time / millisecond, time % millisecond);
  return fmt::format("{}.{:03} µs", time / microsecond, time % microsecond);
}

std::string memory_text(const Event& copy) {
  return fmt::format("{} → {}", name_of(copy.source), name_of(copy.target));
}

std::string event_title(const Trace& trace, EventId id) {
  const Event event = trace.event(id);
  const std::string name = is_gpu_work(event.kind) || event.kind == EventKind::HostWork
                               ? capitalized(std::string(kind_name(trace, id)))
                               : trace.text(event.name);
  if (trace.is_communication(id)) return name + " · " + operation_of(trace, id);
  return event.chunk == none ? name : fmt::format("{} · chunk {}", name, event.chunk);
}

ItemDetails item_details(const LaneIndex& index, const TimelineItem& item) {
  if (item.event != none) return event_details(index, item.event);
  ItemDetails details = item.kind == LaneKind::Idle
                            ? gap_details(index, item)
                            : ItemDetails{"Overlap of copies and kernels",
                                          "",
                                          {{"Duration", time_text(item.time.length())},
                                           {"Starts at", moment_text(item.time.start)}}};
  if (index.several_owners)
    details.facts.insert(details.facts.begin(), Fact{"On", device_title(index.ranks, item.device)});
  return details;
}

Nanoseconds moving_from(const LaneIndex& index, EventId collective) {
  return index.explainer->dependencies()->collectives().moving_from(index.trace, collective);
}

std::vector<std::string> waiting_labels(const LaneIndex& index, EventId collective) {
  const Meeting* meeting = meeting_of_kernel(index, collective);
  if (meeting == nullptr) return {};
  const std::string time =
      time_text(moving_from(index, collective) - index.trace.columns().start[collective]);
  const std::string last = list_of_ranks({rank_title_of(index, meeting->last())});
  return {fmt::format("waits {} for {}", time, last), "waits for " + last, "waits"};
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
  if (item.kind == LaneKind::Communication) {
    const std::string operation = operation_of(trace, item.event);
    const std::string moving = time_text(event.end - moving_from(index, item.event));
    const std::string size = event.bytes == unknown_bytes ? "" : " · " + format_size(event.bytes);
    return {operation + size + " · " + moving, operation + " · " + moving, operation};
  }
  const std::string chunk = event.chunk == none ? "" : fmt::format("chunk {} · ", event.chunk);
  std::vector<std::string> labels;
  if (roomy && is_transfer(event.kind)) labels = buffer_labels(index, item.event);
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
