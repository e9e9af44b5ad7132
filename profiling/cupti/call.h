#pragma once

#include <optional>
#include <span>

#include "profiling/base/units.h"

namespace copyscope {

/// A CUDA call that a program is about to make, with the arguments that activity records lack.
struct CallInProgress {
  enum class Does {
    Copy,
    Set,
    Launch,
    LaunchGraph,
    Wait,
    Allocate,
    Free,
    BeginCapture,
    EndCapture,
    MakeGraph,
    Other
  };

  /// Of a 2D or 3D copy.
  struct Shape {
    Bytes width = 0;
    std::int64_t height = 1;
    std::int64_t depth = 1;
    Bytes source_pitch = 0;
    Bytes target_pitch = 0;
    std::int64_t source_rows = 0;  ///< From one slice to the next.
    std::int64_t target_rows = 0;
  };

  Does does = Does::Other;
  std::uint32_t correlation = 0;
  const void* source = nullptr;  ///< Null where it is not an address, as with an array or a symbol.
  const void* target = nullptr;  ///< Also what is set, or freed.
  Bytes bytes = 0;               ///< Of a contiguous copy or set.
  std::optional<Shape> shape{};
  void* context = nullptr;  ///< The CUcontext that is current, if one is.
  bool of_runtime = false;  ///< It is a call of the runtime API, and not of the driver's.
  /// The runtime's call has come already, and this is the driver's call within it, which says more.
  bool is_inner = false;
  bool has_returned = false;  ///< ProgramHooks::on_call says which calls are reported after they return.
  /// Of a launch, the CUfunction, CUkernel or CUgraphExec. Of a capture, the stream. Of a call that has made
  /// a graph, the new CUgraphExec.
  void* handle = nullptr;
  void* graph = nullptr;  ///< The CUgraph of which `handle` was made.
  std::span<const void* const> batch_sources{};
  std::span<const void* const> batch_targets{};
  std::span<const std::size_t> batch_sizes{};
  void* const* arguments = nullptr;  ///< Of a launch: a pointer to each.

  bool issues_work() const { return does <= Does::LaunchGraph; }
};

}  // namespace copyscope
