#pragma once

#include "engine/experiment/format/plan.h"
#include "engine/experiment/verify/contents.h"
#include "profiling/base/range_map.h"

namespace copyscope {

/// What every buffer holds before and after some passes of a Plan, were its operations done one by one.
///
/// Each buffer starts with a pattern of its own that depends on the position. That is the data of a source,
/// and the poison of a destination: no other buffer, and no other offset, holds the same.
/// Between calls of apply, any number of threads may read it.
class ExpectedData {
 public:
  explicit ExpectedData(std::size_t buffers);

  /// Follows one more pass.
  void apply(const Plan& plan);
  void apply(const Plan& plan, const Op& op);
  /// Whether this copy's target is known to hold its source's bytes already.
  bool changes_nothing(const Plan& plan, const Op& copy) const;

  void before(std::size_t buffer, Bytes offset, std::span<std::byte> out) const;
  /// Leaves alone the bytes of `out` that are undefined.
  void after(std::size_t buffer, Bytes offset, std::span<std::byte> out) const;
  /// Whether none of these bytes is undefined.
  bool is_defined(std::size_t buffer, Bytes offset, Bytes bytes) const;
  /// What a buffer's first bytes are made from and how, as for Recipes::describe.
  std::string describe(std::size_t buffer, Bytes bytes, const std::vector<std::string>& sources,
                       bool arithmetic) const;

 private:
  void copy(const Op& op, Bytes source_offset, Bytes target_offset, Bytes bytes);
  void run_kernel(const Op& op);

  Recipes recipes_;
  std::vector<Contents> before_;
  std::vector<RangeMap<Contents>> after_;
};

/// The bytes of one buffer that differ from what was expected.
struct Mismatch {
  Bytes count = 0;
  Bytes first = 0;  ///< Its offset in the buffer.

  void merge(const Mismatch& other);
};

/// Compares `actual`, which is the part of a buffer from `offset`, on all cores.
Mismatch compare_with_expected(const ExpectedData& expected, std::size_t buffer, Bytes offset,
                               std::span<const std::byte> actual);

/// Writes what that part of a buffer starts with, on all cores.
void fill_with_pattern(const ExpectedData& expected, std::size_t buffer, Bytes offset,
                       std::span<std::byte> out);

}  // namespace copyscope
