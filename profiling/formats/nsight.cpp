#include "profiling/formats/nsight.h"

#include <array>

#include <fmt/core.h>

#include "profiling/base/intervals.h"
#include "profiling/base/text.h"
#include "profiling/formats/database.h"
#include "profiling/formats/number_table.h"

namespace copyscope {
namespace {

using Columns = std::initializer_list<const char*>;

EventKind nsight_direction(std::int64_t copy_kind) {
  switch (copy_kind) {
    case 1:
    case 3:
    case 11: return EventKind::Upload;
    case 2:
    case 4:
    case 12: return EventKind::Download;
    case 9: return EventKind::HostCopy;
    case 10:
    case 13: return EventKind::PeerCopy;
    default: return EventKind::DeviceCopy;
  }
}

MemoryKind nsight_memory(std::optional<std::int64_t> kind) {
  constexpr std::array kinds{MemoryKind::Pageable, MemoryKind::Pinned, MemoryKind::Device, MemoryKind::Array,
                             MemoryKind::Managed,  MemoryKind::Device, MemoryKind::Managed};
  return kind >= 0 && kind < std::ssize(kinds) ? kinds.at(*kind) : MemoryKind::Unknown;
}

std::uint32_t number_in(const auto& row, int column) {
  return static_cast<std::uint32_t>(row.optional_integer(column).value_or(none));
}

class NsightReader {
 public:
  NsightReader(std::filesystem::path path, Database& file, Import& import, Task task)
      : path_(std::move(path)),
        file_(file),
        import_(import),
        builder_(import.builder),
        task_(std::move(task)),
        cut_short_(file.allow_missing_pages()) {
    for (Statement rows = file.prepare("SELECT name FROM sqlite_master WHERE type = 'table'"); rows.next();)
      tables_.insert(rows.text(0));
  }

  bool cut_short() const { return cut_short_; }

  /// Null unless it is the database of another profiler, some of which have tables of the same names.
  const char* other_profiler() const {
    const auto has = [&](const char* prefix) {
      return std::ranges::any_of(tables_,
                                 [&](const std::string& table) { return table.starts_with(prefix); });
    };
    if (has("StringTable")) return "nvprof or the Visual Profiler";
    return has("rocpd_") ? "rocprof" : nullptr;
  }

  bool is_an_export() const {
    return std::ranges::any_of(tables_, [](const std::string& table) {
      return table == "StringIds" || table.starts_with("CUPTI_ACTIVITY_KIND_") ||
             table.starts_with("TARGET_INFO_") || table.find("META_DATA") != std::string::npos;
    });
  }

  void read() {
    const std::size_t first = builder_.size();
    each("StringIds", {"id", "value"},
         [&](const Statement& row) { strings_[row.integer(0)].text = row.text(1); });
    read_gpu_work();
    read_calls(first);
    read_links();
    read_ranges(first);
    read_places();
    read_warnings();
    // Times count from the capture's start, which differs from one rank's file to the next. An export that
    // was made with --ts-normalize has dates already.
    const bool has_dates = builder_.earliest_start(builder_.since(first)) > start_of_2010;
    each("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, [&](const Statement& row) {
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

  /// A column that the table lacks reads as NULL, unless its rows mean nothing without it. `visit` takes a
  /// Statement or, if it reads only integers, any row.
  template <class Visitor>
  void each(const std::string& table, Columns columns, const Visitor& visit) {
    if (!tables_.contains(table)) return;
    const Statement all = file_.prepare("SELECT * FROM " + table);
    for (const std::string column : columns) {
      if ((column == "start" || column == "copyKind") && !all.has_column(column))
        throw DatabaseError(fmt::format("{} has no column {}", table, column));
    }
    std::string list;
    for (const char* column : columns)
      list += (list.empty() ? "" : ", ") + (all.has_column(column) ? fmt::format("[{}]", column) : "NULL");
    const double share = 1.0 / 12;
    const Task part =
        task_.part(std::min(1.0, share * tables_read_), std::min(1.0, share * (tables_read_ + 1)));
    ++tables_read_;
    try {
      // The last row of a table that is cut short cannot be reached.
      const std::int64_t expected =
          cut_short_ ? most_events_in_trace : file_.integer("SELECT max(rowid) FROM " + table);
      std::size_t done = 0;
      const std::string select = fmt::format("SELECT {} FROM {}", list, table);
      if constexpr (std::is_invocable_v<Visitor, NumberRow>) {
        if (!cut_short_) {
          return read_numbers({path_, select, static_cast<int>(columns.size()), expected},
                              [&](const NumberRow& row) {
                                part.reach(done++, std::max<std::int64_t>(1, expected));
                                visit(row);
                              });
        }
      }
      for (Statement rows = file_.prepare(select); rows.next();
           part.reach(done++, std::max<std::int64_t>(1, expected))) {
        // The missing part of a page reads as zeros, which make rows of NULLs.
        if (!cut_short_ || rows.optional_integer(0)) visit(rows);
      }
    } catch (const DatabaseError&) {
      if (!cut_short_) throw;
    }
  }

  /// What Nsight Systems shows under Diagnostics Summary, less the folders, which can name the user.
  void read_warnings() {
    constexpr std::int64_t warning = 2;
    constexpr std::int64_t error = 3;
    constexpr std::size_t most_passed_on = 10;
    constexpr std::size_t longest = 400;
    std::set<std::string> seen;
    each("DIAGNOSTIC_EVENT", {"severity", "text"}, [&](const Statement& row) {
      if (row.integer(0) != warning && row.integer(0) != error) return;
      const std::string text = without_folders(trim(row.text(1).substr(0, longest)));
      const bool about_records = std::ranges::any_of(
          std::array{"cuda", "cupti", "event", "dropped", " lost"},
          [words = lower(text)](const char* word) { return words.find(word) != std::string::npos; });
      if (seen.size() >= (about_records ? 2 : 1) * most_passed_on || !seen.insert(text).second) return;
      import_.remark({Severity::Note, about_records ? "may-lack-records" : "profiler-warning",
                      "Nsight Systems warned: " + text});
    });
  }

  std::uint32_t process(std::int64_t pid) {
    return *processes_.insert(static_cast<std::uint32_t>(pid)).first;
  }
  std::uint32_t process_in(std::int64_t global_id) { return process(global_id >> 24 & 0xFFFFFF); }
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
    each("CUPTI_ACTIVITY_KIND_MEMCPY",
         {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "bytes", "copyKind",
          "srcKind", "dstKind", "copyCount"},
         [&](const auto& row) {
           const bool migration = row.integer(7) >= 11;
           add_work(row,
                    {.bytes = row.optional_integer(6).value_or(unknown_bytes),
                     .merged = static_cast<std::uint32_t>(std::max<std::int64_t>(1, row.integer(10)) - 1),
                     .kind = nsight_direction(row.integer(7)),
                     .source = migration ? MemoryKind::Managed : nsight_memory(row.optional_integer(8)),
                     .target = migration ? MemoryKind::Managed : nsight_memory(row.optional_integer(9))},
                    !migration);
         });
    each("CUPTI_ACTIVITY_KIND_MEMSET",
         {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "bytes", "memKind"},
         [&](const auto& row) {
           add_work(row, {.bytes = row.optional_integer(6).value_or(unknown_bytes),
                          .kind = EventKind::Memset,
                          .target = nsight_memory(row.optional_integer(7))});
         });
    each("CUPTI_ACTIVITY_KIND_KERNEL",
         {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "demangledName", "shortName",
          "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"},
         [&](const auto& row) {
           double threads = 1;
           for (int column = 8; column < 14; ++column) threads *= static_cast<double>(row.integer(column));
           add_work(row, {.name = name(row.optional_integer(row.optional_integer(6) ? 6 : 7)),
                          .threads = narrow_threads(threads),
                          .kind = EventKind::Kernel});
         });
    each("CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
         {"start", "end", "globalPid", "deviceId", "streamId", "correlationId"}, [&](const Statement& row) {
           add_work(row, {.name = builder_.intern("a whole graph"), .kind = EventKind::Kernel});
           import_.remark({Severity::Warning, "graphs-not-expanded",
                           "Its graphs were traced as wholes, so each counts as one kernel, with its copies "
                           "inside. To see those, profile with "
                           "--cuda-graph-trace=node."});
         });
  }

  void read_calls(std::size_t first) {
    each("CUPTI_ACTIVITY_KIND_RUNTIME",
         {"start", "end", "globalTid", "correlationId", "nameId", "eventClass"}, [&](const auto& row) {
           // With backtraces on, a call is listed a second time under another class.
           constexpr std::int64_t backtrace_class = 67;
           if (row.integer(5) == backtrace_class) return;
           Text& text = strings_[row.integer(4)];
           if (!text.call) text.call = {builder_.intern(plain_call_name(text.text)), call_kind(text.text)};
           builder_.add({.start = row.integer(0),
                         .end = row.integer(1),
                         .place = thread_in(row.integer(2)),
                         .name = text.call->first,
                         .kind = text.call->second},
                        static_cast<std::uint32_t>(row.integer(3)));
         });
    each("CUPTI_ACTIVITY_KIND_OVERHEAD", {"start", "end", "globalTid", "nameId"}, [&](const Statement& row) {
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
    each("PROFILER_OVERHEAD", {"start", "end", "globalTid", "nameId"}, [&](const Statement& row) {
      if (row.integer(0) < reach.start || row.integer(1) > reach.end ||
          !processes_.contains(row.integer(2) >> 24 & 0xFFFFFF))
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
    each("CUPTI_ACTIVITY_KIND_CUDA_EVENT", {"globalPid", "streamId", "correlationId", "eventId"},
         [&](const auto& row) {
           builder_.add_link({CallLink::Type::Records,
                              {.process = process_in(row.integer(0)), .stream = number_in(row, 1)},
                              number_in(row, 2),
                              number_in(row, 3)});
         });
    each("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
         {"globalPid", "streamId", "correlationId", "eventId", "syncType"}, [&](const auto& row) {
           const std::int64_t type =
               row.integer(4);  // 1 event, 2 a stream's wait for an event, 3 stream, 4 context
           builder_.add_link({type == 2 ? CallLink::Type::StreamWaits : CallLink::Type::HostWaits,
                              {.process = process_in(row.integer(0)),
                               .stream = type == 2 || type == 3 ? number_in(row, 1) : none},
                              number_in(row, 2),
                              type <= 2 ? number_in(row, 3) : none});
         });
  }

  void read_ranges(std::size_t first) {
    constexpr std::array range_types{59, 60, 70, 71};
    constexpr std::int64_t thread_name_type = 39;
    const Nanoseconds last_end = builder_.latest_end(builder_.since(first));
    each("NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId"},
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

  void read_places() {
    std::map<std::int64_t, std::string> gpus;
    each("TARGET_INFO_GPU", {"id", "name", "cuDevice", "asyncEngines"}, [&](const Statement& row) {
      import_.note_copy_engines(row.integer(3));
      gpus[row.integer(0)] = row.text(1);
      if (const auto ordinal = row.optional_integer(2); ordinal >= 0 || (!ordinal && row.integer(0) == 0))
        builder_.name_device(ordinal.value_or(0), row.text(1));
    });
    each("TARGET_INFO_CUDA_DEVICE", {"gpuId", "cudaId"}, [&](const Statement& row) {
      if (gpus.contains(row.integer(0))) builder_.name_device(number_in(row, 1), gpus[row.integer(0)]);
    });
    const auto order = [&](const Statement& row, StreamOrder kind) {
      builder_.order_stream({.process = process(row.integer(0)), .stream = number_in(row, 1)}, kind);
    };
    each("TARGET_INFO_CUDA_STREAM", {"processId", "streamId", "flag"}, [&](const Statement& row) {
      const std::int64_t flag = row.integer(2);
      if (flag > 0)
        order(row, flag == 1   ? StreamOrder::Blocking
                   : flag == 3 ? StreamOrder::Legacy
                               : StreamOrder::NonBlocking);
    });
    each("TARGET_INFO_CUDA_NULL_STREAM", {"processId", "streamId"},
         [&](const Statement& row) { order(row, StreamOrder::Legacy); });
    each("TARGET_INFO_CUDA_CONTEXT_INFO", {"processId", "nullStreamId"},
         [&](const Statement& row) { order(row, StreamOrder::Legacy); });
    each("MPI_RANKS", {"globalTid", "rank"}, [&](const Statement& row) {
      builder_.name_host(process_in(row.integer(0)), none, rank_name(row.integer(1)));
    });
  }

  std::filesystem::path path_;
  const Database& file_;
  Import& import_;
  TraceBuilder& builder_;
  Task task_;
  bool cut_short_;
  int tables_read_ = 0;
  std::set<std::string> tables_;
  std::unordered_map<std::int64_t, Text> strings_;
  std::set<std::uint32_t> processes_;
};

}  // namespace

FileNotes read_nsight_export(const std::filesystem::path& file, Import& import, const Task& task) {
  try {
    Database database = Database::open_untrusted(file);
    NsightReader reader(file, database, import, task);
    if (const char* tool = reader.other_profiler())
      throw bad_input(
          fmt::format("{} is a database of {}, which Copyscope does not read. Record the program with "
                      "`copyscope record`, or open a trace of Nsight Systems or PyTorch.",
                      file.string(), tool));
    if (!reader.is_an_export())
      throw bad_input(
          fmt::format("{} is an SQLite database, but not a Copyscope session or an export of Nsight Systems.",
                      file.string()));
    reader.read();
    return {.cut_short = reader.cut_short()};
  } catch (const DatabaseError& error) {
    throw bad_input(fmt::format("{} is damaged or cut short: {}. Copy it or export it again.", file.string(),
                                error.what()));
  }
}

}  // namespace copyscope
