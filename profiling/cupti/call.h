#pragma once

#include <optional>

#include "profiling/base/units.h"

namespace copyscope {

/// A CUDA call that a program is about to make, with the arguments that activity records lack.
struct CallInProgress {
  enum class Does { Copy, Set, Wait, Allocate, Free, Launch, BeginCapture, EndCapture, Other };

  /// Of a 2D or 3D copy.
  struct Shape {
    Bytes width = 0;
    std::int64_t height = 1;
    std::int64_t depth = 1;
    Bytes source_pitch = 0;
    Bytes target_pitch = 0;
  };

  Does does = Does::Other;
  std::uint32_t correlation = 0;
  const void* source = nullptr;  ///< Null where it is not an address, as with an array or a symbol.
  const void* target = nullptr;  ///< Also what is set, or freed.
  Bytes bytes = 0;               ///< Of a contiguous copy or set.
  std::optional<Shape> shape{};
  void* context = nullptr;  ///< The CUcontext that is current, if one is.
  bool of_runtime = false;  ///< It is a call of the runtime API, and not of the driver's.
  /// Of a launch, the CUfunction or CUkernel. Of a capture, the stream.
  void* handle = nullptr;
  void* const* arguments = nullptr;  ///< Of a launch: a pointer to each.
};

}  // namespace copyscope
