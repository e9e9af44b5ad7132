#pragma once

#include <array>
#include <vector>

#include "profiling/base/units.h"

namespace copyscope {

/// Bytes that lie scattered on one side of a copy and packed on the other: a few pieces, repeated along up to
/// three axes. A box out of an array is one piece, its row; a list of sizes is its pieces along one axis.
struct Shape {
  struct Piece {
    Bytes offset = 0;
    Bytes bytes = 0;
  };
  struct Axis {
    std::int64_t count = 1;
    Bytes stride = 0;  ///< On the scattered side.
  };

  std::vector<Piece> pieces{};
  std::array<Axis, 3> axes{};  ///< Fastest first.
  bool in_source = true;       ///< Which side is the scattered one.

  /// The same with only its first few axes.
  Shape first_axes(std::size_t kept) const {
    Shape part = *this;
    for (; kept < axes.size(); ++kept) part.axes.at(kept) = {};
    return part;
  }

  std::int64_t repeats() const { return axes[0].count * axes[1].count * axes[2].count; }
  std::int64_t piece_count() const { return repeats() * std::ssize(pieces); }

  Bytes packed_bytes() const {
    Bytes sum = 0;
    for (const Piece& piece : pieces) sum += piece.bytes;
    return sum * repeats();
  }

  /// From the first scattered byte to the last.
  Bytes scattered_bytes() const {
    Bytes reach = pieces.back().offset + pieces.back().bytes;
    for (const Axis& axis : axes) reach += (axis.count - 1) * axis.stride;
    return reach;
  }

  /// Calls `visit(scattered offset, packed offset, bytes)` for each piece in order.
  template <class Visitor>
  void each_piece(const Visitor& visit) const {
    Bytes packed = 0;
    for (std::int64_t outer = 0; outer < axes[2].count; ++outer) {
      for (std::int64_t middle = 0; middle < axes[1].count; ++middle) {
        Bytes start = outer * axes[2].stride + middle * axes[1].stride;
        for (std::int64_t inner = 0; inner < axes[0].count; ++inner, start += axes[0].stride) {
          for (const Piece& piece : pieces) {
            visit(start + piece.offset, packed, piece.bytes);
            packed += piece.bytes;
          }
        }
      }
    }
  }
};

}  // namespace copyscope
