#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace copyscope {

/// A stable sort for items that come as rows which are in order already, such as the tables of a profiler. It
/// only merges those rows, so with a few of them it takes a few passes, and with one it takes no memory.
template <class Item, class Less = std::less<>>
void sort_rows(std::vector<Item>& items, Less less = {}) {
  using Position = typename std::vector<Item>::iterator;
  // A merge takes a buffer from the heap, which does not pay for shorter rows than this.
  constexpr std::ptrdiff_t shortest_row = 1024;
  std::vector<Position> starts;
  auto end = items.begin();
  const auto merge_last_two = [&] {
    const Position middle = starts.back();
    starts.pop_back();
    // Only where the two overlap does anything move.
    std::inplace_merge(std::upper_bound(starts.back(), middle, *middle, less), middle,
                       std::lower_bound(middle, end, *std::prev(middle), less), less);
  };
  while (end != items.end()) {
    const Position start = starts.emplace_back(end);
    end = std::is_sorted_until(start, items.end(), less);
    if (end - start < shortest_row) {
      end = start + std::min(shortest_row, items.end() - start);
      std::stable_sort(start, end, less);
    }
    // Each row stays over twice as long as the next, so that no item is merged more than log n times.
    while (starts.size() > 1 && starts.back() - starts[starts.size() - 2] <= 2 * (end - starts.back()))
      merge_last_two();
  }
  while (starts.size() > 1) merge_last_two();
}

}  // namespace copyscope
