#pragma once

#include <algorithm>
#include <map>

#include "profiling/base/units.h"

namespace copyscope {

/// A value for every byte position, kept as runs. Equal neighbours merge.
template <class Value>
class RangeMap {
 public:
  explicit RangeMap(Value everywhere = {}) { starts_.emplace(0, std::move(everywhere)); }

  /// Calls `visit(from, to, value)` for each run's part within [from, to).
  template <class Visitor>
  void each(Bytes from, Bytes to, const Visitor& visit) const {
    for (auto run = std::prev(starts_.upper_bound(from)); from < to;) {
      const Value& value = run->second;
      const Bytes end = ++run == starts_.end() ? to : std::min(to, run->first);
      visit(from, end, value);
      from = end;
    }
  }

  void assign(Bytes from, Bytes to, const Value& value) {
    if (from >= to) return;
    const auto beyond = starts_.upper_bound(to);
    const Value after = std::prev(beyond)->second;
    const auto next = starts_.erase(starts_.lower_bound(from), beyond);
    if (next == starts_.begin() || !(std::prev(next)->second == value))
      starts_.emplace_hint(next, from, value);
    if (!(after == value)) starts_.emplace_hint(next, to, after);
  }

 private:
  std::map<Bytes, Value> starts_;
};

}  // namespace copyscope
