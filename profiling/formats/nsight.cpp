#include "profiling/formats/nsight.h"

#include <array>

#include "profiling/base/intervals.h"
#include "profiling/base/text.h"
#include "profiling/formats/copy_words.h"
#include "profiling/formats/nsight_identity.h"
#include "profiling/formats/symbols.h"

namespace copyscope {
namespace {

MemoryKind nsight_memory(std::optional<std::int64_t> kind) {
  constexpr std::array kinds{MemoryKind::Pageable, MemoryKind::Pinned, MemoryKind::Device, MemoryKind::Array,
                             MemoryKind::Managed,  MemoryKind::Device, MemoryKind::Managed};
  return kind >= 0 && kind < std::ssize(kinds) ? kinds.at(*kind) : MemoryKind::Unknown;
}

class NsightReader {
 public:
  NsightReader(ProfilerTables& tables, Import& import)
      : tables_(tables), import_(import), builder_(import.builder) {}

  void read() {
    const std::size_t first = builder_.size();
    builder_.reserve(first + tables_.rows_in({"CUPTI_ACTIVITY_KIND_MEMCPY", "CUPTI_ACTIVITY_KIND_MEMSET",
                                              "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
                                              "CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_OVERHEAD",
                                              "PROFILER_OVERHEAD", "NVTX_EVENTS"}));
    tables_.each("StringIds", {"id", "value"},
                 [&](const Statement& row) { strings_[row.integer(0)].text = row.text(1); });
    read_gpu_work();
    read_nsight_identities(tables_, processes_, import_);
    read_call_chains();
    read_calls();
    read_overheads(first);
    read_links();
    read_ranges(first);
    read_streams();
    read_warnings();
    // Times count from the capture's start, which differs from one rank's file to the next. An export that
    // was made with --ts-normalize has dates already.
    const bool has_dates = builder_.earliest_start(builder_.since(first)) > start_of_2010;
    tables_.each("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, [&](const Statement& row) {
      if (!has_dates) builder_.shift(builder_.since(first), row.integer(0));
      import_.note_time(row.integer(0));
    });
  }

 private:
  struct Text {
    std::string text;
    NameId name = 0;
    std::optional<std::pair<NameId, EventKind>> call;
  };

  struct ChainSite {
    std::int64_t depth = 0;
    std::string name;
  };

  /// What Nsight Systems shows under Diagnostics Summary, less the folders, which can name the user.
  void read_warnings() {
    constexpr std::int64_t warning = 2;
    constexpr std::int64_t error = 3;
    constexpr std::size_t most_passed_on = 10;
    constexpr std::size_t longest = 400;
    std::set<std::string> seen;
    tables_.each("DIAGNOSTIC_EVENT", {"severity", "text"}, [&](const Statement& row) {
      if (row.integer(0) != warning && row.integer(0) != error) return;
      const std::string text = shortened(printable(without_folders(trim(row.text(1)))), longest);
      const bool about_records = std::ranges::any_of(
          std::array{"cuda", "cupti", "event", "dropped", " lost"},
          [words = lower(text)](const char* word) { return words.find(word) != std::string::npos; });
      // Other warnings must not crowd out those that tell of lost records.
      if (seen.size() >= (about_records ? 2 : 1) * most_passed_on || !seen.insert(text).second) return;
      import_.remark({Severity::Note, about_records ? "may-lack-records" : "profiler-warning",
                      "Nsight Systems warned: " + text});
    });
  }

  std::uint32_t process(std::int64_t pid) {
    return *processes_.insert(static_cast<std::uint32_t>(pid)).first;
  }
  std::uint32_t process_in(std::int64_t global_id) { return process(nsight_process(global_id)); }
  Place thread_in(std::int64_t global_id) {
    return {process_in(global_id), static_cast<std::uint32_t>(global_id & 0xFFFFFF)};
  }

  NameId name(std::optional<std::int64_t> id) {
    Text& text = strings_[id.value_or(-1)];
    if (text.name == 0) text.name = builder_.intern(text.text);
    return text.name;
  }

  /// From rows that start with start, end, globalPid, deviceId, streamId and correlationId.
  void add_work(const auto& row, Event event, bool in_a_stream = true) {
    event.start = row.integer(0);
    event.end = row.integer(1);
    event.place = {process_in(row.integer(2)), none, static_cast<std::uint32_t>(row.integer(3)),
                   in_a_stream ? number_in(row, 4) : none};
    builder_.add(event, static_cast<std::uint32_t>(row.integer(5)));
  }

  void read_gpu_work() {
    tables_.each("CUPTI_ACTIVITY_KIND_MEMCPY",
                 {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "bytes", "copyKind",
                  "srcKind", "dstKind", "copyCount", "srcDeviceId", "dstDeviceId"},
                 [&](const auto& row) {
                   const bool migration = is_migration_kind(row.integer(7));
                   Event copy{
                       .bytes = row.optional_integer(6).value_or(unknown_bytes),
                       .merged = static_cast<std::uint32_t>(std::max<std::int64_t>(1, row.integer(10)) - 1),
                       .kind = direction_of_copy_kind(row.integer(7)),
                       .source = migration ? MemoryKind::Managed : nsight_memory(row.optional_integer(8)),
                       .target = migration ? MemoryKind::Managed : nsight_memory(row.optional_integer(9))};
                   set_peer_ends(copy, number_in(row, 11), number_in(row, 12));
                   add_work(row, copy, !migration);
                 });
    tables_.each("CUPTI_ACTIVITY_KIND_MEMSET",
                 {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "bytes", "memKind"},
                 [&](const auto& row) {
                   add_work(row, {.bytes = row.optional_integer(6).value_or(unknown_bytes),
                                  .kind = EventKind::Memset,
                                  .target = nsight_memory(row.optional_integer(7))});
                 });
    tables_.each("CUPTI_ACTIVITY_KIND_KERNEL",
                 {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "demangledName",
                  "shortName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"},
                 [&](const auto& row) {
                   add_work(row, {.name = name(row.optional_integer(row.optional_integer(6) ? 6 : 7)),
                                  .threads = threads_in(row, 8),
                                  .kind = EventKind::Kernel});
                 });
    tables_.each(
        "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
        {"start", "end", "globalPid", "deviceId", "streamId", "correlationId"}, [&](const Statement& row) {
          add_work(row, {.name = builder_.intern(whole_graph), .kind = EventKind::Kernel});
          import_.remark({Severity::Warning, "graphs-not-expanded",
                          "Its graphs were traced as wholes, so each counts as one kernel, with its copies "
                          "inside. To see those, profile with --cuda-graph-trace=node."});
        });
  }

  /// A chain has functions and no lines. Its site is its innermost frame in the user's own code.
  void read_call_chains() {
    tables_.each("CUDA_CALLCHAINS", {"id", "stackDepth", "symbol", "module"}, [&](const Statement& row) {
      const std::string function = without_parameters(strings_[row.integer(2)].text);
      const std::string file = std::filesystem::path(strings_[row.integer(3)].text).filename();
      // Nsight puts remarks such as "[Broken backtraces]" in the place of frames.
      if (function.empty() || function.starts_with('[') || is_library_frame(file, function)) return;
      const auto [site, added] = chain_sites_.try_emplace(row.integer(0));
      if (added || row.integer(1) < site->second.depth)
        site->second = {row.integer(1), function + " in " + file};
    });
  }

  void read_calls() {
    tables_.each("CUPTI_ACTIVITY_KIND_RUNTIME",
                 {"start", "end", "globalTid", "correlationId", "nameId", "eventClass", "callchainId"},
                 [&](const auto& row) {
                   if (const auto site = chain_sites_.find(row.optional_integer(6).value_or(-1));
                       site != chain_sites_.end())
                     builder_.add_site(process_in(row.integer(2)), number_in(row, 3),
                                       builder_.intern(site->second.name));
                   // With backtraces on, a call is listed a second time under another class.
                   constexpr std::int64_t backtrace_class = 67;
                   if (row.integer(5) == backtrace_class) return;
                   Text& text = strings_[row.integer(4)];
                   if (!text.call)
                     text.call = {builder_.intern(plain_call_name(text.text)), call_kind(text.text)};
                   builder_.add({.start = row.integer(0),
                                 .end = row.integer(1),
                                 .place = thread_in(row.integer(2)),
                                 .name = text.call->first,
                                 .kind = text.call->second},
                                static_cast<std::uint32_t>(row.integer(3)));
                 });
  }

  void read_overheads(std::size_t first) {
    tables_.each("CUPTI_ACTIVITY_KIND_OVERHEAD", {"start", "end", "globalTid", "nameId"},
                 [&](const Statement& row) {
                   builder_.add({.start = row.integer(0),
                                 .end = row.integer(1),
                                 .place = thread_in(row.integer(2)),
                                 .name = name(row.optional_integer(3)),
                                 .kind = EventKind::Overhead},
                                0);
                 });
    // Nsight's own time also lies before and after the program's, where it must not lengthen the trace.
    const EventSpan program = builder_.since(first);
    const Interval reach{builder_.earliest_start(program), builder_.latest_end(program)};
    tables_.each("PROFILER_OVERHEAD", {"start", "end", "globalTid", "nameId"}, [&](const Statement& row) {
      if (row.integer(0) < reach.start || row.integer(1) > reach.end ||
          !processes_.contains(nsight_process(row.integer(2))))
        return;
      builder_.add({.start = row.integer(0),
                    .end = row.integer(1),
                    .place = thread_in(row.integer(2)),
                    .name = builder_.intern("tracing: " + strings_[row.integer(3)].text),
                    .kind = EventKind::Overhead},
                   0);
    });
  }

  void read_links() {
    tables_.each("CUPTI_ACTIVITY_KIND_CUDA_EVENT", {"globalPid", "streamId", "correlationId", "eventId"},
                 [&](const auto& row) {
                   builder_.add_link({CallLink::Type::Records,
                                      {.process = process_in(row.integer(0)), .stream = number_in(row, 1)},
                                      number_in(row, 2),
                                      number_in(row, 3)});
                 });
    tables_.each("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
                 {"globalPid", "streamId", "correlationId", "eventId", "syncType"},
                 [&](const auto& row) { builder_.add_link(sync_in(row, 1, process_in(row.integer(0)))); });
  }

  void read_ranges(std::size_t first) {
    // A push and a pop, or a start and an end, each from NVTX itself or from an NVTXT file.
    constexpr std::array range_types{59, 60, 70, 71};
    constexpr std::int64_t thread_name_type = 39;
    const Nanoseconds last_end = builder_.latest_end(builder_.since(first));
    tables_.each("NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId"},
                 [&](const Statement& row) {
                   const std::string text = row.text(4);
                   if (row.integer(3) == thread_name_type && !text.empty()) {
                     const Place thread = thread_in(row.integer(2));
                     builder_.name_host(thread.process, thread.thread, text);
                   }
                   if (std::ranges::find(range_types, row.integer(3)) == range_types.end()) return;
                   // One with no end was still open when the capture stopped.
                   builder_.add({.start = row.integer(0),
                                 .end = row.optional_integer(1).value_or(std::max(last_end, row.integer(0))),
                                 .place = thread_in(row.integer(2)),
                                 .name = text.empty() ? name(row.optional_integer(5)) : builder_.intern(text),
                                 .kind = EventKind::Range},
                                0);
                 });
  }

  void read_streams() {
    const auto order = [&](const Statement& row, StreamOrder kind) {
      builder_.order_stream({.process = process(row.integer(0)), .stream = number_in(row, 1)}, kind);
    };
    tables_.each("TARGET_INFO_CUDA_STREAM", {"processId", "streamId", "flag"}, [&](const Statement& row) {
      if (const std::optional<StreamOrder> kind = order_of_stream_flag(row.integer(2))) order(row, *kind);
    });
    tables_.each("TARGET_INFO_CUDA_NULL_STREAM", {"processId", "streamId"},
                 [&](const Statement& row) { order(row, StreamOrder::Legacy); });
    tables_.each("TARGET_INFO_CUDA_CONTEXT_INFO", {"processId", "nullStreamId"},
                 [&](const Statement& row) { order(row, StreamOrder::Legacy); });
  }

  ProfilerTables& tables_;
  Import& import_;
  TraceBuilder& builder_;
  std::unordered_map<std::int64_t, Text> strings_;
  std::unordered_map<std::int64_t, ChainSite> chain_sites_;
  std::set<std::uint32_t> processes_;
};

}  // namespace

void read_nsight_tables(ProfilerTables& tables, Import& import) {
  NsightReader(tables, import).read();
}

}  // namespace copyscope
