#include "profiling/formats/number_table.h"

#include <algorithm>
#include <deque>
#include <future>
#include <limits>
#include <thread>
#include <vector>

namespace copyscope {
namespace {

using Numbers = std::vector<std::optional<std::int64_t>>;

/// A stretch of this many rows fits in the cache. Stretches are longer only where there would be too many.
constexpr std::int64_t usual_rows = 1 << 14;

Numbers read_stretch(const NumberTable& table, std::int64_t first_rowid, std::int64_t last_rowid) {
  const Database database = Database::open_untrusted(table.file);
  Statement rows = database.prepare(table.select + " WHERE rowid BETWEEN ? AND ?");
  Numbers numbers;
  numbers.reserve(std::clamp<std::int64_t>(table.last_rowid, 0, usual_rows) * table.columns);
  for (rows.with(first_rowid, last_rowid); rows.next();) {
    numbers.resize(numbers.size() + table.columns);
    rows.read_integers(std::span(numbers).last(table.columns));
  }
  return numbers;
}

}  // namespace

void read_numbers(const NumberTable& table, const std::function<void(const NumberRow&)>& visit) {
  constexpr std::int64_t most_stretches = 1 << 12;
  const std::int64_t rows = std::max(usual_rows, table.last_rowid / most_stretches);
  const std::int64_t stretches = std::max<std::int64_t>(0, table.last_rowid) / rows + 1;
  // One thread visits all the rows, and cannot keep up with more readers than this.
  constexpr unsigned most_readers = 8;
  const std::size_t most_ahead = std::clamp(std::thread::hardware_concurrency(), 1U, most_readers) + 1;
  std::deque<std::future<Numbers>> ahead;
  for (std::int64_t next = 0; next < stretches || !ahead.empty(); ahead.pop_front()) {
    for (; next < stretches && ahead.size() < most_ahead; ++next) {
      ahead.push_back(std::async(std::launch::async, read_stretch, std::cref(table),
                                 next == 0 ? std::numeric_limits<std::int64_t>::min() : next * rows,
                                 next + 1 == stretches ? table.last_rowid : (next + 1) * rows - 1));
    }
    const Numbers numbers = ahead.front().get();
    for (std::size_t at = 0; at < numbers.size(); at += table.columns)
      visit({std::span(numbers).subspan(at, table.columns)});
  }
}

}  // namespace copyscope
