#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "profiling/base/units.h"

namespace copyscope {

/// One side of a copy. A contiguous copy is one row.
struct MemoryRows {
  const char* start = nullptr;
  Bytes width = 0;
  std::int64_t height = 1;
  Bytes pitch = 0;
  std::int64_t depth = 1;
  Bytes slice_pitch = 0;

  /// From its first byte to its last.
  Bytes reach() const { return (depth - 1) * slice_pitch + (height - 1) * pitch + width; }
  Bytes bytes() const { return width * height * depth; }
  /// Whether it has bytes, and no row overlaps the next.
  bool is_plain() const {
    return width > 0 && height > 0 && depth > 0 && (height == 1 || pitch >= width) &&
           (depth == 1 || slice_pitch >= (height - 1) * pitch + width);
  }
};

/// 128 bits, so that no two different buffers have the same in practice.
using ContentHash = std::pair<std::uint64_t, std::uint64_t>;

/// No more is fetched at once, so that it is still in the cache when it is hashed.
constexpr Bytes largest_fetch = mebibyte;

/// Gives a place on the host that holds these bytes until it is called again, or null if it cannot.
using FetchBytes = std::function<const char*(const char* address, Bytes bytes)>;

/// The same for the same bytes, however they are cut into rows.
std::optional<ContentHash> hash_rows(const MemoryRows& rows, const FetchBytes& fetch);

/// An address may be wrong, and the program must then get CUDA's error and no crash. So these two have the
/// system copy the bytes.
std::optional<ContentHash> hash_on_host(const MemoryRows& rows);
/// How many times smaller a type would do for the values, by a few samples: 4 for floats that are all whole
/// numbers of one byte, and 2 for values whose lower half is unused. It is 1 if they need their bytes.
int widening_of(const void* start, Bytes bytes);

}  // namespace copyscope
