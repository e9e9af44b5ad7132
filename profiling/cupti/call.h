#pragma once

#include <optional>

#include "profiling/base/units.h"

namespace copyscope {

/// A CUDA call that a program is about to make, with the arguments that activity records lack.
struct CallInProgress {
  enum class Does { Copy, Set, Wait, Allocate, Free, Other };
  enum class From { Device, Host, Either };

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
  From from = From::Device;
  std::optional<Shape> shape{};
};

}  // namespace copyscope
