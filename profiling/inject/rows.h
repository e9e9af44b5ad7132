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

  /// From its first byte to its last.
  Bytes reach() const { return (height - 1) * pitch + width; }
};

/// 128 bits, so that no two different buffers have the same in practice.
using ContentHash = std::pair<std::uint64_t, std::uint64_t>;

/// No more is fetched at once.
constexpr Bytes largest_fetch = 4 * mebibyte;

/// Gives a place on the host that holds these bytes until it is called again, or null if it cannot.
using FetchBytes = std::function<const char*(const char* address, Bytes bytes)>;

/// The same for the same bytes, however they are cut into rows.
std::optional<ContentHash> hash_rows(const MemoryRows& rows, const FetchBytes& fetch);

}  // namespace copyscope
