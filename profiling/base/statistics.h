// From repeated passes to one time and its spread.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "profiling/base/units.h"

namespace copyscope {

/// The median of some passes. Half of them lie between `low` and `high`, the quartiles.
struct Timing {
  Nanoseconds median = 0;
  Nanoseconds low = 0;
  Nanoseconds high = 0;
  std::int64_t samples = 0;

  /// Half the distance between the quartiles, as a share of the median: the "±" of a time.
  double spread() const { return ratio(high - low, 2 * median); }
  /// Whether the two spreads touch, so that neither can be called the faster.
  bool too_close_to_call(const Timing& other) const { return low <= other.high && other.low <= high; }
  bool operator==(const Timing&) const = default;
};

/// The middle item, or the larger of two. `items` must not be empty.
template <class Item, class Field = std::identity>
Item median_of(std::vector<Item> items, Field field = {}) {
  const auto middle = items.begin() + std::ssize(items) / 2;
  std::ranges::nth_element(items, middle, {}, field);
  return *middle;
}

/// `samples` must not be empty.
Timing summarize(std::vector<Nanoseconds> samples);

/// Whether to stop repeating: when the median's 95% confidence interval is within ±1% of it, or the time
/// budget is spent. docs/measuring.md gives the rule in full.
bool enough_samples(std::vector<Nanoseconds> samples);

}  // namespace copyscope
