#include "profiling/formats/chrome_writer.h"

#include <array>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "profiling/base/text.h"
#include "profiling/formats/text_blocks.h"
#include "profiling/trace/builder.h"

namespace copyscope {
namespace {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// A stream's or a thread's number as the format has it, where `none` is -1.
std::int32_t signed_id(std::uint32_t id) {
  return static_cast<std::int32_t>(id);
}

/// Exact to the nanosecond. `time` is not negative.
void add_microseconds(TextBlock& block, Nanoseconds time) {
  const auto digit = [time](Nanoseconds place) { return static_cast<char>('0' + time / place % 10); };
  block.add(FMT_COMPILE("{}.{}{}{}"), time / microsecond, digit(100), digit(10), digit(1));
}

std::string_view category_of(EventKind kind) {
  switch (kind) {
    case EventKind::Kernel: return "kernel";
    case EventKind::Memset: return "gpu_memset";
    case EventKind::Call:
    case EventKind::Sync: return "cuda_runtime";
    case EventKind::Overhead: return "overhead";
    case EventKind::HostWork: return "host_work";
    case EventKind::Range: return "user_annotation";
    default: return "gpu_memcpy";
  }
}

/// Formats the events of one trace. Any thread may use it.
class ChromeEventWriter {
 public:
  explicit ChromeEventWriter(const Trace& trace) : trace_(trace) {
    for (const std::string& name : trace.tables().names) names_.push_back(json_string(name));
    for (int kind = 0; kind < memory_kind_count; ++kind)
      memories_.at(kind) = capitalized(std::string(name_of(static_cast<MemoryKind>(kind))));
  }

  /// `row` has the fields pid and tid.
  void add_event(TextBlock& block, EventId id, std::string_view row) const {
    const Event event = trace_.event(id);
    block.add(FMT_COMPILE(",\n{{\"ph\": \"X\", \"cat\": \"{}\", \"name\": "), category_of(event.kind));
    add_name(block, event);
    block.add(FMT_COMPILE(R"(, {}, "ts": )"), row);
    add_microseconds(block, event.start);
    block.add(R"(, "dur": )");
    add_microseconds(block, event.duration());
    block.add(FMT_COMPILE(R"(, "args": {{"copyscope process": {})"), event.place.process);
    if (is_gpu_work(event.kind)) {
      block.add(FMT_COMPILE(R"(, "device": {}, "stream": {})"), event.place.device,
                signed_id(event.place.stream));
    } else {
      block.add(FMT_COMPILE(R"(, "copyscope thread": {})"), event.place.thread);
    }
    const EventId call = is_call(event.kind) ? id : trace_.columns().call[id];
    if (call != none) block.add(FMT_COMPILE(R"(, "correlation": {})"), call + 1);
    if (event.bytes != unknown_bytes) block.add(FMT_COMPILE(R"(, "bytes": {})"), event.bytes);
    if (event.merged > 0)
      block.add(FMT_COMPILE(R"(, "copyscope copies": {})"), std::int64_t{event.merged} + 1);
    if (event.threads > 0) block.add(FMT_COMPILE(R"(, "copyscope threads": {})"), event.threads);
    if (is_call(event.kind)) {
      add_link(block, id, event);
      add_facts(block, id);
    } else {
      add_partners(block, event);
    }
    if (event.step != 0) block.add(FMT_COMPILE(R"(, "caused by": {})"), names_[event.step]);
    block.add("}}");
  }

 private:
  void add_name(TextBlock& block, const Event& event) const {
    static constexpr std::array<std::string_view, 5> directions{"HtoD", "DtoH", "DtoD", "HtoH", "PtoP"};
    if (is_copy(event.kind)) {
      block.add(FMT_COMPILE("\"Memcpy {} ({} -> {})\""), directions.at(static_cast<std::size_t>(event.kind)),
                memories_.at(static_cast<std::size_t>(event.source)),
                memories_.at(static_cast<std::size_t>(event.target)));
    } else if (event.kind == EventKind::Memset) {
      block.add(R"("Memset")");
    } else {
      block.add(names_[event.kind == EventKind::HostWork && event.name == 0 ? event.step : event.name]);
    }
  }

  /// What a call waits for, or the CUDA event that it records.
  void add_link(TextBlock& block, EventId id, const Event& call) const {
    const std::optional<std::int64_t> cuda_event = trace_.detail(id, Detail::CudaEvent);
    if (call.kind != EventKind::Sync && !cuda_event) return;
    CallLink::Type link = CallLink::Type::HostWaits;
    if (call.kind != EventKind::Sync)
      link = trace_.detail(id, Detail::Awaits) ? CallLink::Type::StreamWaits : CallLink::Type::Records;
    block.add(FMT_COMPILE(R"(, "copyscope link": {}, "stream": {}, "copyscope event": {})"),
              static_cast<int>(link), signed_id(call.place.stream), cuda_event.value_or(-1));
  }

  /// The arguments of a call that the findings need, as in "3=4096 4=140000".
  void add_facts(TextBlock& block, EventId id) const {
    const DetailColumns& details = trace_.details();
    bool has_any = false;
    for (std::size_t i = std::ranges::lower_bound(details.event, id) - details.event.begin();
         i < details.event.size() && details.event[i] == id; ++i) {
      if (!is_argument(details.key[i])) continue;
      block.add(has_any ? " " : R"(, "copyscope facts": ")");
      block.add(FMT_COMPILE("{}={}"), static_cast<int>(details.key[i]), details.value[i]);
      has_any = true;
    }
    if (has_any) block.add("\"");
  }

  /// The group of a collective or the ends of a peer copy, under PyTorch's names for those arguments.
  void add_partners(TextBlock& block, const Event& work) const {
    if (work.collective != 0) block.add(FMT_COMPILE(R"(, "Collective name": {})"), names_[work.collective]);
    if (work.group != 0) block.add(FMT_COMPILE(R"(, "Process Group Name": {})"), names_[work.group]);
    if (work.group_size != 0) block.add(FMT_COMPILE(R"(, "Group size": {})"), work.group_size);
    if (work.from_device != none) block.add(FMT_COMPILE(R"(, "fromDevice": {})"), work.from_device);
    if (work.to_device != none) block.add(FMT_COMPILE(R"(, "toDevice": {})"), work.to_device);
  }

  const Trace& trace_;
  std::vector<std::string> names_;  ///< As JSON strings.
  std::array<std::string, memory_kind_count> memories_;
};

/// What goes into one block of the list of events: either a metadata event, or some of a lane's items.
struct ChromeBlock {
  std::string metadata{};
  const Lane* lane = nullptr;
  std::size_t first = 0;
  std::size_t end = 0;
  std::array<std::string, 2> rows{};  ///< The fields pid and tid, of its even and of its odd items.
};

std::string metadata_event(const char* what, std::size_t pid, std::size_t tid, std::string_view name) {
  return fmt::format(
      ",\n{{\"ph\": \"M\", \"name\": \"{}\", \"pid\": {}, \"tid\": {}, \"args\": {{\"name\": {}}}}}", what,
      pid, tid, json_string(name));
}

std::string process_of_track(const Trace& trace, const Track& track) {
  if (track.device != none) return fmt::format("GPU {} {}", track.device, trace.device_name(track.device));
  return track.section.empty() ? "Host" : track.section;
}

/// Kernels that take turns may overlap a little in one lane, which the events of one thread must not.
bool has_overlaps(const Lane& lane) {
  for (std::size_t item = 0; lane.kind() == LaneKind::Kernel && item < lane.size(); ++item) {
    if (lane.time(item) != lane.whole_time(item)) return true;
  }
  return false;
}

std::vector<ChromeBlock> chrome_blocks(const LaneIndex& index, std::string_view source) {
  std::vector<ChromeBlock> blocks;
  std::map<std::string, std::size_t> pids;
  // The numbers of threads start well above those of processes, so that a viewer does not confuse the two.
  std::size_t tid = 1000;
  for (const Track& track : index.tracks) {
    // The other tracks show the same events again, or none.
    if (track.group > TrackGroup::Stall && track.group != TrackGroup::Stream) continue;
    const auto [process, added] = pids.try_emplace(process_of_track(index.trace, track), pids.size() + 1);
    const std::string& name = process->first;
    const std::size_t pid = process->second;
    if (added)
      blocks.push_back({metadata_event("process_name", pid, 0, fmt::format("{} ({})", trim(name), source))});
    const auto add_thread = [&] {
      blocks.push_back({metadata_event("thread_name", pid, ++tid, track.label)});
      return fmt::format(R"("pid": {}, "tid": {})", pid, tid);
    };
    for (const Row& row : track.rows) {
      const std::string thread = add_thread();
      for (const Lane& lane : row.lanes) {
        const std::array rows{thread, has_overlaps(lane) ? add_thread() : thread};
        for (std::size_t first = 0; first < lane.size(); first += events_in_text_block)
          blocks.push_back({.lane = &lane,
                            .first = first,
                            .end = std::min(lane.size(), first + events_in_text_block),
                            .rows = rows});
      }
    }
  }
  return blocks;
}

/// All up to the first of the trace's own events. The keys that start with "copyscope" hold what the format
/// has no place for.
void add_chrome_header(TextBlock& block, const TraceTables& tables, std::string_view source, int copy_engines,
                       const std::vector<Diagnostic>& diagnostics) {
  std::vector<std::string> devices;
  devices.reserve(tables.device_names.size());
  for (const auto& [id, name] : tables.device_names)
    devices.push_back(fmt::format(R"({{"id": {}, "name": {}}})", id, json_string(name)));
  std::vector<std::string> streams;
  streams.reserve(tables.stream_orders.size());
  for (const auto& [stream, order] : tables.stream_orders)
    streams.push_back(fmt::format(R"({{"process": {}, "stream": {}, "kind": "{}"}})", stream.process,
                                  stream.stream, name_of(order)));
  std::vector<std::string> warnings;
  for (const Diagnostic& each : diagnostics) {
    if (each.severity == Severity::Warning || each.code == "may-lack-records")
      warnings.push_back(
          fmt::format(R"({{"code": {}, "message": {}}})", json_string(each.code), json_string(each.message)));
  }
  // The format's own names are taken by our rows, which are not the program's threads.
  std::vector<std::string> names;
  for (const auto* places : {&tables.host_names, &tables.stream_names}) {
    for (const auto& [place, name] : *places)
      names.push_back(fmt::format(R"({{"process": {}, "thread": {}, "stream": {}, "name": {}}})",
                                  place.process, signed_id(place.thread), signed_id(place.stream),
                                  json_string(name)));
  }
  block.add(fmt::format(R"({{"schemaVersion": 1, "displayTimeUnit": "ns", "copyscopeSource": "{}", )"
                        R"("deviceProperties": [{}], "copyscopeStreams": [{}], "copyscopeWarnings": [{}], )"
                        R"("copyscopeNames": [{}], "copyscopeCopyEngines": {}, "traceEvents": [)",
                        source, fmt::join(devices, ", "), fmt::join(streams, ", "), fmt::join(warnings, ", "),
                        fmt::join(names, ", "), copy_engines));
  block.add(
      fmt::format("\n"
                  R"({{"ph": "X", "cat": "copyscope_run", "name": "The whole run, {}", )"
                  R"("pid": 1, "tid": 1, "ts": 0, "dur": )",
                  source));
  add_microseconds(block, tables.length);
  block.add("}");
}

}  // namespace

void write_chrome_trace(const LaneIndex& index, std::string_view source, int copy_engines,
                        const std::vector<Diagnostic>& diagnostics, std::ostream& out, const Task& task) {
  TextBlock header;
  add_chrome_header(header, index.trace.tables(), source, copy_engines, diagnostics);
  out.write(header.text.data(), std::ssize(header.text));
  const ChromeEventWriter writer(index.trace);
  const std::vector<ChromeBlock> blocks = chrome_blocks(index, source);
  const auto format = [&](std::size_t number, TextBlock& block) {
    const ChromeBlock& own = blocks[number];
    block.add(own.metadata);
    for (std::size_t item = own.first; item < own.end; ++item) {
      writer.add_event(block, own.lane->event(item), own.rows.at(item % 2));
      block.limit_memory();
    }
  };
  write_text_blocks(blocks.size(), format, out, task);
  out << "\n]}\n";
}

}  // namespace copyscope
