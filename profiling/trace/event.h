// What one thing that happened looks like, whatever its source. The enums' numbers are stored in files.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "profiling/base/units.h"

namespace copyscope {

enum class EventKind : std::uint8_t {
  Upload,
  Download,
  DeviceCopy,
  HostCopy,
  PeerCopy,
  Kernel,
  Memset,
  Call,      ///< A CUDA call on a host thread.
  Sync,      ///< A call in which the host waits for the GPU.
  Overhead,  ///< Time that the driver or the tracer took for itself.
  HostWork,  ///< An experiment's own work on the CPU.
  Range,     ///< A stretch that the program named: an NVTX range, or a framework's operator.
};
constexpr int event_kind_count = 12;

enum class MemoryKind : std::uint8_t { Unknown, Pageable, Pinned, Device, Array, Managed };
constexpr int memory_kind_count = 6;

/// How CUDA orders a stream's work with that of others, unasked.
enum class StreamOrder : std::uint8_t {
  NonBlocking,
  Blocking,  ///< It waits for the legacy stream, and holds it up.
  Legacy,
};
constexpr int stream_order_count = 3;

/// A fact that few events have. Those from Awaits to Repeated, and from PointsAt on, are facts of a call.
/// The rest are facts of GPU work.
enum class Detail : std::uint8_t {
  Merged,     ///< As Event::merged.
  Awaits,     ///< The call that recorded the CUDA event which this one waits for.
  CudaEvent,  ///< The tracer's number for the CUDA event that it records or waits for.
  Size,       ///< The bytes that it allocates or frees.
  SourceAddress,
  TargetAddress,
  Width,  ///< Of a 2D or 3D copy, in bytes.
  Height,
  Depth,
  SourcePitch,
  TargetPitch,
  Repeated,  ///< A Repeat.
  Threads,   ///< As Event::threads. Those that follow are as the fields of Event too.
  Collective,
  Group,
  GroupSize,
  FromDevice,
  ToDevice,
  PointsAt,    ///< An address on the device that a kernel, a graph or a batch is given. A call may have
               ///< several.
  Variable,    ///< What the program calls the memory that it allocates.
  Changed,     ///< One of a launch's addresses, whose allocation held other bytes after the kernel.
  Unchanged,   ///< One whose allocation held the same bytes.
  Converted,   ///< PyTorch made the upload's source on the CPU just before, by a cast or a gather.
  Widened,     ///< The values that were sampled from an upload would fit a type this many times smaller.
  SentBefore,  ///< The last upload of its line that was compared sent the same bytes.
  Uploaded,    ///< A BufferShare: what a batch or a graph uploads to one of its buffers.
  Downloaded,  ///< The same for what it downloads from there.
};
constexpr int detail_count = 27;

/// The bytes that a batch or a graph moves for one of its buffers, as one number.
struct BufferShare {
  /// An optimizer's kernel is given hundreds of tensors, and the first say enough.
  static constexpr std::int64_t most_buffers = 16;

  std::int64_t position = 0;  ///< Among the call's PointsAt, in rising order.
  Bytes bytes = 0;

  std::int64_t value() const { return bytes * most_buffers + position; }
  static BufferShare of(std::int64_t value) { return {value % most_buffers, value / most_buffers}; }
};

/// Whether a detail tells what a call was given, and so means the same in any trace.
constexpr bool is_argument(Detail key) {
  return (key >= Detail::Size && key <= Detail::Repeated) || key == Detail::PointsAt ||
         key >= Detail::Changed;
}

/// Whether a detail's value is a NameId.
constexpr bool is_name(Detail key) {
  return key == Detail::Collective || key == Detail::Group || key == Detail::Variable;
}

/// What the recorder found out about an upload's bytes.
enum class Repeat : std::uint8_t {
  // Sessions of format 1 have these two, from a recorder that could not see what kernels write.
  InPlace = 1,  ///< They had been uploaded before, and no copy, memset or free had touched them since.
  Replaced,     ///< They had been uploaded before.
  // For the others, the target was read back just before the upload.
  Changes,   ///< The target held other bytes, and these are not known from before.
  Same,      ///< The target held these bytes already.
  Restores,  ///< The last upload to this target sent them too, and something has overwritten them.
  Returns,   ///< The target held other bytes, and a download from another place had brought these.
};

/// Whether an Overhead event of this name is the tracer's doing, and not the driver's.
constexpr bool is_tracers(std::string_view overhead) {
  return overhead.starts_with("tracing");
}

// The names of the Overhead events by which the recorder marks its own doing, and of a graph's one event.
/// A stretch in which it compares uploads, which disturbs the program.
constexpr std::string_view evidence_window = "evidence window";
/// It holds the program while the GPU is idle. That time is cut from a recording's clock.
constexpr std::string_view reading_back = "tracing: reading the GPU back";
constexpr std::string_view waiting_for_gpu = "tracing: waiting for the GPU";
constexpr std::string_view looking_at_call = "tracing: looking at a call";
/// A launch that ends a graph's window, and whose work has no record.
constexpr std::string_view untimed_graph = "tracing: a launch is not timed";
constexpr std::string_view whole_graph = "a whole graph";

/// Stands for a missing number: no event, no stream, no chunk.
constexpr std::uint32_t none = 0xFFFFFFFF;
constexpr Bytes unknown_bytes = -1;

/// An index into a Trace.
using EventId = std::uint32_t;
/// An index into a Trace's names. 0 is the empty name.
using NameId = std::uint32_t;

/// Where an event took place. GPU work has a device and a stream; a call has a thread.
struct Place {
  std::uint32_t process = 0;
  std::uint32_t thread = none;
  std::uint32_t device = none;
  std::uint32_t stream = none;

  auto operator<=>(const Place&) const = default;
};

struct Event {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Bytes bytes = unknown_bytes;
  Place place{};
  NameId name = 0;             ///< Of the kernel, the call or the range.
  NameId step = 0;             ///< The experiment's step, or the program's source line, that caused it.
  std::uint32_t chunk = none;  ///< That step's slice, from 0.
  std::uint32_t merged = 0;    ///< How many more copies of a batch the driver put in this record.
  std::uint32_t threads = 0;   ///< Of a kernel that leaves room for others; see narrow_threads.
  EventKind kind = EventKind::Call;
  MemoryKind source = MemoryKind::Unknown;
  MemoryKind target = MemoryKind::Unknown;
  // Of a communication kernel, where the trace has them. Its `bytes` are those of its larger buffer.
  NameId collective = 0;  ///< As the framework calls it, such as "allreduce".
  NameId group = 0;       ///< The same on all the ranks that take part.
  std::uint32_t group_size = 0;
  // The two ends of a peer copy. `place` has the device that ran it, which may be a third.
  std::uint32_t from_device = none;
  std::uint32_t to_device = none;

  Nanoseconds duration() const { return end - start; }
};

/// The fields that a trace keeps as details, and only where they differ from those of a new Event.
constexpr std::array<std::pair<Detail, std::uint32_t Event::*>, 7> detail_fields{{
    {Detail::Merged, &Event::merged},
    {Detail::Threads, &Event::threads},
    {Detail::Collective, &Event::collective},
    {Detail::Group, &Event::group},
    {Detail::GroupSize, &Event::group_size},
    {Detail::FromDevice, &Event::from_device},
    {Detail::ToDevice, &Event::to_device},
}};

/// About how many threads keep a large GPU's arithmetic busy.
constexpr double threads_that_fill = 65536;
/// What Event::threads holds for a kernel of this many threads: 0 for one that may fill the GPU.
constexpr std::uint32_t narrow_threads(double threads) {
  return threads >= 1 && threads < threads_that_fill ? static_cast<std::uint32_t>(threads) : 0;
}

constexpr bool is_copy(EventKind kind) {
  return kind <= EventKind::PeerCopy;
}
constexpr bool is_transfer(EventKind kind) {
  return kind <= EventKind::Download;
}
constexpr bool is_gpu_work(EventKind kind) {
  return kind <= EventKind::Memset;
}
constexpr bool is_call(EventKind kind) {
  return kind == EventKind::Call || kind == EventKind::Sync;
}

/// "cudaMemcpyAsync" for "cudaMemcpyAsync_ptsz_v7000", and "cudaLaunchKernel" for
/// "__cudaLaunchKernel_v13000".
std::string plain_call_name(std::string_view name);
/// Sync or Call, by the name alone.
EventKind call_kind(std::string_view name);
/// A range's name without the counter that frameworks append: "ProfilerStep" for "ProfilerStep#12", and
/// "aten::add" for "aten::add, op_id = 7".
std::string_view range_stem(std::string_view name);
/// Whether `wanted` is a range's name or its stem, in any letter case.
bool names_range(std::string_view wanted, std::string_view name);

/// Whether a kernel of this name is NCCL's or RCCL's, and so moves data between GPUs or waits for others.
bool is_collective(std::string_view kernel);

std::string_view name_of(EventKind kind);     ///< "upload", "device copy"
std::string_view name_of(MemoryKind kind);    ///< "pinned"
std::string_view name_of(StreamOrder order);  ///< "non-blocking"

}  // namespace copyscope
