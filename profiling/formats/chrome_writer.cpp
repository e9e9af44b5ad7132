#include "profiling/formats/chrome_writer.h"

#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "profiling/base/text.h"
#include "profiling/trace/builder.h"

namespace copyscope {
namespace {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string in_microseconds(Nanoseconds time) {
  return fmt::format("{}.{:03}", time / microsecond, time % microsecond);
}

/// The names of processes, threads and streams. The format's own are of our rows, which are not the program's
/// threads.
std::string names_of_places(const TraceTables& tables) {
  std::string list;
  for (const auto* names : {&tables.host_names, &tables.stream_names}) {
    for (const auto& [place, name] : *names)
      list += fmt::format(R"({}{{"process": {}, "thread": {}, "stream": {}, "name": {}}})",
                          list.empty() ? "" : ", ", place.process, static_cast<std::int32_t>(place.thread),
                          static_cast<std::int32_t>(place.stream), json_string(name));
  }
  return list;
}

class ChromeWriter {
 public:
  ChromeWriter(const Trace& trace, std::ostream& out, Task task)
      : trace_(trace), out_(out), task_(std::move(task)) {
    for (const std::string& name : trace.tables().names) names_.push_back(json_string(name));
  }

  void write_track(const Track& track, std::string_view source) {
    const std::string group = track.device == none
                                  ? (track.section.empty() ? "Host" : track.section)
                                  : fmt::format("GPU {} {}", track.device, trace_.device_name(track.device));
    const auto [entry, added] = groups_.try_emplace(group, groups_.size() + 1);
    const std::size_t pid = entry->second;
    if (added) name("process_name", pid, 0, fmt::format("{} ({})", trim(group), source));
    for (const Row& row : track.rows) {
      name("thread_name", pid, ++threads_, track.label);
      const std::string where = fmt::format(R"("pid": {}, "tid": {})", pid, threads_);
      for (const Lane& lane : row.lanes) {
        for (std::size_t item = 0; item < lane.size(); ++item) {
          task_.reach(written_++, trace_.size());
          write_event(lane.event(item), where);
        }
      }
    }
  }

 private:
  void name(const char* what, std::size_t pid, std::size_t tid, const std::string& text) {
    out_ << fmt::format(
        ",\n{{\"ph\": \"M\", \"name\": \"{}\", \"pid\": {}, \"tid\": {}, \"args\": {{\"name\": {}}}}}", what,
        pid, tid, json_string(text));
  }

  std::string name_of_event(const Event& event) const {
    constexpr std::array directions{"HtoD", "DtoH", "DtoD", "HtoH", "PtoP"};
    const auto memory = [](MemoryKind kind) { return capitalized(std::string(name_of(kind))); };
    if (is_copy(event.kind))
      return fmt::format("\"Memcpy {} ({} -> {})\"", directions.at(static_cast<std::size_t>(event.kind)),
                         memory(event.source), memory(event.target));
    return event.kind == EventKind::Memset
               ? "\"Memset\""
               : names_[event.kind == EventKind::HostWork && event.name == 0 ? event.step : event.name];
  }

  /// What the findings need to know of a call, and the format has no place for.
  std::string facts_of_call(EventId id, const Event& call) const {
    std::string arguments;
    const std::optional<std::int64_t> cuda_event = trace_.detail(id, Detail::CudaEvent);
    if (call.kind == EventKind::Sync || cuda_event) {
      CallLink::Type link = CallLink::Type::HostWaits;
      if (call.kind != EventKind::Sync)
        link = trace_.detail(id, Detail::Awaits) ? CallLink::Type::StreamWaits : CallLink::Type::Records;
      arguments += fmt::format(R"(, "copyscope link": {}, "stream": {}, "copyscope event": {})",
                               static_cast<int>(link), static_cast<std::int32_t>(call.place.stream),
                               cuda_event.value_or(-1));
    }
    std::string facts;
    for (int key = 0; key < detail_count; ++key) {
      if (!is_argument(static_cast<Detail>(key))) continue;
      for (const std::int64_t value : trace_.details(id, static_cast<Detail>(key)))
        facts += fmt::format("{}={} ", key, value);
    }
    return facts.empty() ? arguments : arguments + R"(, "copyscope facts": )" + json_string(trim(facts));
  }

  /// Whom a collective or a peer copy is with, under PyTorch's names for those arguments.
  std::string partners_of(const Event& work) const {
    std::string arguments;
    if (work.collective != 0) arguments += R"(, "Collective name": )" + names_[work.collective];
    if (work.group != 0) arguments += R"(, "Process Group Name": )" + names_[work.group];
    if (work.group_size != 0) arguments += fmt::format(R"(, "Group size": {})", work.group_size);
    if (work.from_device != none) arguments += fmt::format(R"(, "fromDevice": {})", work.from_device);
    if (work.to_device != none) arguments += fmt::format(R"(, "toDevice": {})", work.to_device);
    return arguments;
  }

  void write_event(EventId id, const std::string& where) {
    // In the order of EventKind, from its last kind of copy.
    constexpr std::array categories{"gpu_memcpy",   "kernel",   "gpu_memset", "cuda_runtime",
                                    "cuda_runtime", "overhead", "host_work",  "user_annotation"};
    const Event event = trace_.event(id);
    const EventId call = is_call(event.kind) ? id : trace_.columns().call[id];
    std::string arguments = fmt::format(R"("copyscope process": {})", event.place.process);
    arguments += is_gpu_work(event.kind) ? fmt::format(R"(, "device": {}, "stream": {})", event.place.device,
                                                       static_cast<std::int32_t>(event.place.stream))
                                         : fmt::format(R"(, "copyscope thread": {})", event.place.thread);
    if (call != none) arguments += fmt::format(R"(, "correlation": {})", call + 1);
    if (event.bytes != unknown_bytes) arguments += fmt::format(R"(, "bytes": {})", event.bytes);
    if (event.merged > 0)
      arguments += fmt::format(R"(, "copyscope copies": {})", std::int64_t{event.merged} + 1);
    if (event.threads > 0) arguments += fmt::format(R"(, "copyscope threads": {})", event.threads);
    arguments += is_call(event.kind) ? facts_of_call(id, event) : partners_of(event);
    if (event.step != 0) arguments += R"(, "caused by": )" + names_[event.step];
    const int category = std::max(0, static_cast<int>(event.kind) - static_cast<int>(EventKind::PeerCopy));
    out_ << fmt::format(
        ",\n{{\"ph\": \"X\", \"cat\": \"{}\", \"name\": {}, {}, \"ts\": {}, \"dur\": {}, \"args\": {{{}}}}}",
        categories.at(category), name_of_event(event), where, in_microseconds(event.start),
        in_microseconds(event.duration()), arguments);
  }

  const Trace& trace_;
  std::ostream& out_;
  Task task_;
  std::size_t written_ = 0;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> groups_;
  std::size_t threads_ = 1000;
};

}  // namespace

void write_chrome_trace(const LaneIndex& index, std::string_view source, int copy_engines,
                        const std::vector<Diagnostic>& diagnostics, std::ostream& out, const Task& task) {
  const Trace& trace = index.trace;
  std::string warnings;
  for (const Diagnostic& each : diagnostics) {
    if (each.severity != Severity::Warning && each.code != "may-lack-records") continue;
    warnings += fmt::format(R"({}{{"code": {}, "message": {}}})", warnings.empty() ? "" : ", ",
                            json_string(each.code), json_string(each.message));
  }
  std::string devices;
  for (const auto& [id, name] : trace.tables().device_names)
    devices +=
        fmt::format(R"({}{{"id": {}, "name": {}}})", devices.empty() ? "" : ", ", id, json_string(name));
  std::string streams;
  for (const auto& [stream, order] : trace.tables().stream_orders)
    streams += fmt::format(R"({}{{"process": {}, "stream": {}, "kind": "{}"}})", streams.empty() ? "" : ", ",
                           stream.process, stream.stream, name_of(order));
  out << fmt::format(
      R"({{"schemaVersion": 1, "displayTimeUnit": "ns", "copyscopeSource": "{0}", "deviceProperties": [{1}], "copyscopeStreams": [{3}], "copyscopeWarnings": [{4}], "copyscopeNames": [{5}], "copyscopeCopyEngines": {6}, "traceEvents": [
{{"ph": "X", "cat": "copyscope_run", "name": "The whole run, {0}", "pid": 1, "tid": 1, "ts": 0, "dur": {2}}})",
      source, devices, in_microseconds(trace.length()), streams, warnings, names_of_places(trace.tables()),
      copy_engines);
  ChromeWriter writer(trace, out, task);
  for (const Track& track : index.tracks) {
    if (track.group <= TrackGroup::Stall || track.group == TrackGroup::Stream)
      writer.write_track(track, source);
  }
  out << "\n]}\n";
}

}  // namespace copyscope
