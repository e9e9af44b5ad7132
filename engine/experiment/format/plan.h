// A Plan is a flat, host-ordered list of CUDA-level operations: one point of an experiment's sweep. The
// executor, the simulator and the checks all read it, so each step is expanded in one place.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/experiment/format/shape.h"
#include "profiling/trace/event.h"

namespace copyscope {

enum class Memory : std::uint8_t {
  Pageable,
  Pinned,
  Device,
  WriteCombined,
  Registered,
  Mapped,
  Managed,
  Pool
};

struct PlanBuffer {
  std::string name;
  Memory memory = Memory::Pageable;
  Bytes size = 0;
  std::optional<int> numa_node{};
  bool huge_pages = false;
  bool on_peer = false;    ///< On the GPU after the run's own.
  bool transient = false;  ///< Steps allocate and free it. What it holds at first is undefined.
  bool used = false;       ///< One that no step names is not allocated.

  bool on_device() const { return memory == Memory::Device || memory == Memory::Pool; }
  /// Managed memory is neither on the device nor on the host for good.
  bool on_host() const { return !on_device() && memory != Memory::Managed; }
  bool page_locked() const { return on_host() && memory != Memory::Pageable; }
  bool placed() const { return numa_node || huge_pages; }
  /// By malloc or mmap, and not by CUDA.
  bool from_system() const { return placed() || memory == Memory::Pageable || memory == Memory::Registered; }
};

enum class StreamKind : std::uint8_t { NonBlocking, Blocking, Legacy, PerThread, InGraph };

struct PlanStream {
  StreamKind kind = StreamKind::NonBlocking;
  bool high_priority = false;
  int number = 0;  ///< Among its kind. For a per-thread stream, the thread.
  int device = 0;  ///< 0 in an experiment. A replayed trace may have several.

  /// Whether it waits for the legacy stream, and holds it up.
  bool meets_legacy() const { return kind == StreamKind::Blocking || kind == StreamKind::PerThread; }
  /// Whether CUDA orders its work after that of another stream, unasked.
  bool waits_for(const PlanStream& other) const {
    if (device != other.device) return false;
    return kind == StreamKind::Legacy ? other.meets_legacy()
                                      : meets_legacy() && other.kind == StreamKind::Legacy;
  }
  std::string name() const;
  auto operator<=>(const PlanStream&) const = default;
};

enum class OpKind : std::uint8_t {
  // These move `bytes` from the source to the target.
  Copy,       ///< Asynchronous, as far as its memory allows. With a shape, a 2D or 3D copy.
  CopyBare,   ///< cudaMemcpy, across the link and on the legacy stream.
  CopyBatch,  ///< The pieces of its shape, in one call.
  CopyKernel,
  CopyStaged,  ///< Through pinned slots of `amount` bytes, on `helpers` threads. It holds the host.
  HostCopy,    ///< By the CPU. With a shape, it gathers or scatters.
  // These work on the target.
  Kernel,      ///< `amount` rounds on each aligned 4 bytes within its part.
  HostKernel,  ///< The same by the CPU.
  Memset,      ///< With the byte `amount`.
  Spin,  ///< A kernel that takes `amount` nanoseconds and changes nothing. With `helpers` it fills the GPU.
  Prefetch,  ///< To the device, or to the host if `amount` is 1.
  Alloc,
  Free,
  Register,
  Unregister,
  // These have no buffer.
  HostSpin,  ///< For `amount` nanoseconds.
  Record,    ///< The event `amount`, as in the next two.
  Wait,      ///< The stream waits, and the host goes on.
  SyncEvent,
  SyncStream,
  SyncDevice,
  Graph,  ///< Launches the next `amount` operations as the graph numbered `bytes`.
  Fork,   ///< Hands the next `amount` operations to their host thread.
  Join,   ///< Waits for the other host threads.
};

constexpr bool moves_bytes(OpKind kind) {
  return kind <= OpKind::HostCopy;
}
constexpr bool has_target(OpKind kind) {
  return kind <= OpKind::Unregister;
}
constexpr bool is_host_work(OpKind kind) {
  return kind == OpKind::HostCopy || kind == OpKind::HostKernel || kind == OpKind::HostSpin;
}

/// One CUDA call, or one piece of the host's own work.
struct Op {
  Bytes source_offset = 0;
  Bytes target_offset = 0;
  Bytes bytes = 0;
  std::int64_t amount = 0;
  std::uint32_t chunk = none;  ///< Its slice in the innermost `chunks` block.
  std::uint16_t step = 0;      ///< Index into Plan::step_labels.
  std::uint16_t stream = 0;    ///< Index into Plan::streams.
  std::uint16_t source = 0;    ///< Index into Plan::buffers, as is `target`.
  std::uint16_t target = 0;
  std::uint16_t shape = 0;  ///< Index into Plan::shapes, or 0 for contiguous bytes.
  std::uint8_t helpers = 0;
  std::uint8_t thread = 0;  ///< The host thread that issues it; 0 is the main one.
  OpKind kind = OpKind::SyncDevice;

  bool operator==(const Op&) const = default;
};

/// The bytes that the steps send across the link in one pass. Page faults are not counted.
struct Traffic {
  Bytes upload = 0;
  Bytes download = 0;

  bool operator==(const Traffic&) const = default;
};

/// CUDA's environment variables, by name.
using Variables = std::map<std::string, std::string>;

struct Plan {
  std::vector<PlanBuffer> buffers{};
  std::vector<std::string> step_labels{};
  std::vector<Shape> shapes{{}};
  Variables environment{};
  std::vector<PlanStream> streams{{}};
  std::vector<Op> ops{};
  int events = 0;
  int threads = 1;

  EventKind direction(const Op& copy) const;
  /// The direction that CUDA is told. With none it goes by the addresses, as managed and peer memory need.
  std::optional<EventKind> stated_direction(const Op& copy) const;
  /// Whether a blocking copy is a bare cudaMemcpy, and not a copy and a sync.
  bool can_be_bare(const Op& copy, StreamKind stream) const;
  Traffic traffic() const;

  /// Calls `visit(source offset, target offset, bytes)` for each contiguous piece that `copy` moves.
  template <class Visitor>
  void each_piece(const Op& copy, const Visitor& visit) const {
    if (copy.shape == 0) return visit(copy.source_offset, copy.target_offset, copy.bytes);
    const Shape& shape = shapes[copy.shape];
    shape.each_piece([&](Bytes scattered, Bytes packed, Bytes bytes) {
      visit(copy.source_offset + (shape.in_source ? scattered : packed),
            copy.target_offset + (shape.in_source ? packed : scattered), bytes);
    });
  }
};

/// A kernel's round is x = multiplier · x + increment on 32 bits, which any number of rounds folds into.
constexpr std::uint32_t round_multiplier = 1664525;
constexpr std::uint32_t round_increment = 1013904223;

/// The aligned 4-byte words that lie wholly within some bytes of a buffer.
struct Words {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

inline Words words_within(Bytes offset, Bytes bytes) {
  const std::int64_t first = (offset + 3) / 4;
  const std::int64_t count = (offset + bytes) / 4 - first;
  return {first, count < 0 ? 0 : count};
}

}  // namespace copyscope
