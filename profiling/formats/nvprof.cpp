#include "profiling/formats/nvprof.h"

#include <array>
#include <charconv>
#include <cstring>

#include <boost/algorithm/hex.hpp>
#include <boost/core/demangle.hpp>

#include "profiling/base/text.h"
#include "profiling/formats/callback_names.h"
#include "profiling/formats/copy_words.h"

namespace copyscope {
namespace {

MemoryKind nvprof_memory(std::int64_t kind) {
  constexpr std::array kinds{MemoryKind::Unknown, MemoryKind::Pageable, MemoryKind::Pinned,
                             MemoryKind::Device,  MemoryKind::Array,    MemoryKind::Managed,
                             MemoryKind::Device,  MemoryKind::Managed};
  return kind >= 0 && kind < std::ssize(kinds) ? kinds.at(kind) : MemoryKind::Unknown;
}

/// What a marker, a name or an overhead belongs to.
struct CuptiObject {
  enum Kind : std::int64_t { Process = 1, Thread = 2, Context = 4, Stream = 5 };

  /// From two columns: the kind, and a blob with a process and a thread, or a device, a context and a stream.
  CuptiObject(const Statement& row, int column) : kind(row.integer(column)) {
    const std::string blob = row.text(column + 1);
    std::memcpy(ids.data(), blob.data(), std::min(blob.size(), sizeof ids));
  }

  std::uint32_t thread() const { return ids[1]; }
  std::uint32_t stream() const { return ids[2]; }

  std::int64_t kind;
  std::array<std::uint32_t, 3> ids{};
};

/// NVIDIA's guide has MPI jobs name their processes or contexts as in "MPI Rank 3".
std::optional<std::uint32_t> rank_in_name(std::string_view name) {
  constexpr std::string_view word = "rank";
  const std::size_t at = lower(name).rfind(word);
  // A program called pagerank2 is no rank.
  if (at == std::string::npos || (at > 0 && std::isalpha(static_cast<unsigned char>(name[at - 1])) != 0))
    return std::nullopt;
  name.remove_prefix(std::min(name.size(), name.find_first_not_of(" _-:=", at + word.size())));
  std::uint32_t rank = 0;
  const bool is_number = std::from_chars(name.data(), name.data() + name.size(), rank).ec == std::errc();
  return is_number ? std::optional(rank) : std::nullopt;
}

class NvprofReader {
 public:
  NvprofReader(ProfilerTables& tables, Import& import)
      : tables_(tables), import_(import), builder_(import.builder) {}

  void read() {
    const std::size_t first = builder_.size();
    tables_.each("StringTable", {"_id_", "value"}, [&](const Statement& row) {
      if (row.integer(0) != 0) strings_[row.integer(0)] = row.text(1);
    });
    // Only calls say which process this is, so they come first.
    read_calls("RUNTIME", runtime_call_name);
    read_calls("DRIVER", driver_call_name);
    read_copies();
    read_migrations();
    read_kernels();
    read_links();
    read_ranges(builder_.latest_end(builder_.since(first)));
    read_overheads();
    read_places();
    import_.note_time(builder_.earliest_start(builder_.since(first)));
    if (tables_.has_rows(table("METRIC")) || tables_.has_rows(table("EVENT")))
      import_.remark({Severity::Warning, "kernels-replayed",
                      "nvprof also collected metrics or events, for which it runs kernels one at a time and "
                      "repeats them. The times are not those of a plain run: profile again without them."});
  }

 private:
  static std::string table(const char* kind) { return std::string("CUPTI_ACTIVITY_KIND_") + kind; }
  std::uint32_t process() const { return process_.value_or(0); }

  /// From rows that start with start and end. CUPTI writes 0 for a time that it did not get.
  void add(const auto& row, Event event, std::int64_t correlation) {
    event.start = row.integer(0);
    event.end = row.integer(1);
    event.place.process = process();
    if (event.start <= 0) return builder_.add_lost({.untimed = 1});
    builder_.add(event, static_cast<std::uint32_t>(correlation));
  }

  /// From rows that start with start, end, deviceId, streamId and correlationId.
  void add_work(const auto& row, Event event, std::int64_t runtime_correlation = 0) {
    event.place = {.device = static_cast<std::uint32_t>(row.integer(2)), .stream = number_in(row, 3)};
    add(row, event, runtime_correlation != 0 ? runtime_correlation : row.integer(4));
  }

  void read_calls(const char* kind, std::string (*name_of_call)(std::int64_t)) {
    std::unordered_map<std::int64_t, std::pair<NameId, EventKind>> calls;
    tables_.each(table(kind), {"start", "end", "processId", "threadId", "correlationId", "cbid"},
                 [&](const auto& row) {
                   if (!process_) process_ = static_cast<std::uint32_t>(row.integer(2));
                   const auto [call, is_new] = calls.try_emplace(row.integer(5));
                   if (is_new) {
                     const std::string name = name_of_call(row.integer(5));
                     call->second = {builder_.intern(name), call_kind(name)};
                   }
                   add(row,
                       {.place = {.thread = static_cast<std::uint32_t>(row.integer(3))},
                        .name = call->second.first,
                        .kind = call->second.second},
                       row.integer(4));
                 });
  }

  void read_copies() {
    // The second table has the copies between two GPUs.
    for (const char* kind : {"MEMCPY", "MEMCPY2"}) {
      tables_.each(table(kind),
                   {"start", "end", "deviceId", "streamId", "correlationId", "bytes", "copyKind", "srcKind",
                    "dstKind", "runtimeCorrelationId", "srcDeviceId", "dstDeviceId"},
                   [&](const auto& row) {
                     Event copy{
                         .bytes = std::max(unknown_bytes, row.optional_integer(5).value_or(unknown_bytes)),
                         .kind = direction_of_copy_kind(row.integer(6)),
                         .source = nvprof_memory(row.integer(7)),
                         .target = nvprof_memory(row.integer(8))};
                     set_peer_ends(copy, number_in(row, 10), number_in(row, 11));
                     add_work(row, copy, row.integer(9));
                   });
    }
    tables_.each(
        table("MEMSET"), {"start", "end", "deviceId", "streamId", "correlationId", "bytes", "memoryKind"},
        [&](const auto& row) {
          add_work(row, {.bytes = std::max(unknown_bytes, row.optional_integer(5).value_or(unknown_bytes)),
                         .kind = EventKind::Memset,
                         .target = nvprof_memory(row.integer(6))});
        });
  }

  /// The table's other rows count page faults and the like, which move nothing.
  void read_migrations() {
    constexpr std::int64_t bytes_to_device = 1;
    constexpr std::int64_t bytes_to_host = 2;
    constexpr std::int64_t bytes_to_peer = 8;
    const std::map<std::int64_t, EventKind> directions{{bytes_to_device, EventKind::Upload},
                                                       {bytes_to_host, EventKind::Download},
                                                       {bytes_to_peer, EventKind::PeerCopy}};
    tables_.each(table("UNIFIED_MEMORY_COUNTER"), {"start", "end", "counterKind", "value", "srcId", "dstId"},
                 [&](const auto& row) {
                   const auto direction = directions.find(row.integer(2));
                   if (direction == directions.end()) return;
                   const int device_column = direction->second == EventKind::Download ? 4 : 5;
                   Event copy{.bytes = std::max(unknown_bytes, row.integer(3)),
                              .place = {.device = static_cast<std::uint32_t>(row.integer(device_column))},
                              .kind = direction->second,
                              .source = MemoryKind::Managed,
                              .target = MemoryKind::Managed};
                   set_peer_ends(copy, number_in(row, 4), number_in(row, 5));
                   add(row, copy, 0);
                 });
  }

  void read_kernels() {
    std::unordered_map<std::int64_t, NameId> names;
    // The last table has the kernels that other kernels launched.
    for (const char* kind : {"CONCURRENT_KERNEL", "KERNEL", "CDP_KERNEL"}) {
      tables_.each(
          table(kind),
          {"start", "end", "deviceId", "streamId", "correlationId", "name", "gridX", "gridY", "gridZ",
           "blockX", "blockY", "blockZ"},
          [&](const auto& row) {
            const auto [name, is_new] = names.try_emplace(row.integer(5));
            if (is_new) {
              // A plain name such as "f" would be taken for the code of a type.
              const std::string& text = strings_[row.integer(5)];
              name->second =
                  builder_.intern(text.starts_with("_Z") ? boost::core::demangle(text.c_str()) : text);
            }
            add_work(row, {.name = name->second, .threads = threads_in(row, 6), .kind = EventKind::Kernel});
          });
    }
  }

  void read_links() {
    tables_.each(table("CUDA_EVENT"), {"streamId", "correlationId", "eventId"}, [&](const Statement& row) {
      builder_.add_link({CallLink::Type::Records,
                         {.process = process(), .stream = number_in(row, 0)},
                         number_in(row, 1),
                         number_in(row, 2)});
    });
    tables_.each(table("SYNCHRONIZATION"), {"streamId", "correlationId", "cudaEventId", "type"},
                 [&](const Statement& row) { builder_.add_link(sync_in(row, 0, process())); });
  }

  /// An NVTX range is two markers with one id, of which the first has the name.
  void read_ranges(Nanoseconds last_end) {
    constexpr std::int64_t starts = 2;
    constexpr std::int64_t ends = 4;
    std::map<std::int64_t, Event> ranges;
    std::map<std::int64_t, Nanoseconds> end_times;
    tables_.each(table("MARKER"), {"timestamp", "flags", "id", "name", "objectKind", "objectId"},
                 [&](const Statement& row) {
                   if ((row.integer(1) & ends) != 0) end_times[row.integer(2)] = row.integer(0);
                   if ((row.integer(1) & starts) == 0 || row.integer(0) <= 0) return;
                   ranges[row.integer(2)] = {.start = row.integer(0),
                                             .place = {process(), CuptiObject(row, 4).thread()},
                                             .name = builder_.intern(strings_[row.integer(3)]),
                                             .kind = EventKind::Range};
                 });
    for (auto& [id, range] : ranges) {
      // One with no end was still open when the capture stopped.
      const auto end = end_times.find(id);
      range.end = end == end_times.end() ? std::max(last_end, range.start) : end->second;
      builder_.add(range, 0);
    }
  }

  void read_overheads() {
    constexpr std::int64_t compiler = 1;
    tables_.each(
        table("OVERHEAD"), {"start", "end", "overheadKind", "objectKind", "objectId"},
        [&](const Statement& row) {
          const CuptiObject owner(row, 3);
          if (owner.kind != CuptiObject::Thread) return;
          add(row,
              {.place = {.thread = owner.thread()},
               .name = builder_.intern(row.integer(2) == compiler ? "compiling a kernel" : "tracing"),
               .kind = EventKind::Overhead},
              0);
        });
  }

  void read_places() {
    tables_.each(table("DEVICE"), {"id", "name", "uuid", "numMemcpyEngines", "isCudaVisible"},
                 [&](const Statement& row) {
                   if (row.optional_integer(4) == 0 || number_in(row, 0) == none) return;
                   builder_.name_device(number_in(row, 0), strings_[row.integer(1)]);
                   import_.note_copy_engines(row.integer(3));
                   constexpr std::size_t uuid_bytes = 16;
                   if (const std::string uuid = row.text(2);
                       uuid.size() == uuid_bytes && uuid != std::string(uuid_bytes, '\0'))
                     builder_.identify({.process = process(), .device = number_in(row, 0)},
                                       boost::algorithm::hex_lower(uuid));
                 });
    tables_.each(table("STREAM"), {"streamId", "flag"}, [&](const Statement& row) {
      if (const std::optional<StreamOrder> order = order_of_stream_flag(row.integer(1)))
        builder_.order_stream({.process = process(), .stream = number_in(row, 0)}, *order);
    });
    tables_.each(table("CONTEXT"), {"nullStreamId"}, [&](const Statement& row) {
      builder_.order_stream({.process = process(), .stream = number_in(row, 0)}, StreamOrder::Legacy);
    });
    tables_.each(table("NAME"), {"name", "objectKind", "objectId"}, [&](const Statement& row) {
      const std::string& name = strings_[row.integer(0)];
      const CuptiObject owner(row, 1);
      if (owner.kind == CuptiObject::Thread) builder_.name_host(process(), owner.thread(), name);
      if (owner.kind == CuptiObject::Stream)
        builder_.name_stream({.process = process(), .stream = owner.stream()}, name);
      if (const auto rank = rank_in_name(name);
          rank && (owner.kind == CuptiObject::Process || owner.kind == CuptiObject::Context))
        builder_.name_host(process(), none, rank_name(*rank));
    });
  }

  ProfilerTables& tables_;
  Import& import_;
  TraceBuilder& builder_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::optional<std::uint32_t> process_;
};

}  // namespace

void read_nvprof_tables(ProfilerTables& tables, Import& import) {
  NvprofReader(tables, import).read();
}

}  // namespace copyscope
