// A Plan is a flat, host-ordered list of CUDA-level operations: one point of an experiment's sweep. The
// executor, the simulator and the data check all read it, so each step is expanded in one place.
#pragma once

#include <string>
#include <vector>

#include "profiling/trace/event.h"

namespace copyscope {

enum class Memory : std::uint8_t { Pageable, Pinned, Device };

struct PlanBuffer {
  std::string name;
  Memory memory = Memory::Pageable;
  Bytes size = 0;

  bool on_device() const { return memory == Memory::Device; }
};

enum class OpKind : std::uint8_t {
  Copy,    ///< Asynchronous, as far as its memory allows.
  Kernel,  ///< `amount` rounds on each aligned 4 bytes within its part of the target.
  Spin,    ///< A kernel that takes `amount` nanoseconds and changes nothing.
  Memset,  ///< With the byte `amount`.
  SyncStream,
  SyncDevice,
};

/// One CUDA call.
struct Op {
  Bytes source_offset = 0;
  Bytes target_offset = 0;
  Bytes bytes = 0;
  std::int64_t amount = 0;
  std::uint32_t chunk = none;  ///< Its slice in the innermost `chunks` block.
  std::uint16_t step = 0;      ///< Index into Plan::step_labels.
  std::uint16_t stream = 0;
  std::uint16_t source = 0;  ///< Index into Plan::buffers, as is `target`.
  std::uint16_t target = 0;
  OpKind kind = OpKind::SyncDevice;

  bool operator==(const Op&) const = default;
};

/// The bytes that cross the link in one pass.
struct Traffic {
  Bytes upload = 0;
  Bytes download = 0;

  bool operator==(const Traffic&) const = default;
};

struct Plan {
  std::vector<PlanBuffer> buffers;
  std::vector<std::string> step_labels;
  std::vector<Op> ops;
  int streams = 1;

  /// Upload, Download, DeviceCopy or HostCopy.
  EventKind direction(const Op& copy) const;
  Traffic traffic() const;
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
