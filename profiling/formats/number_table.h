// Reads the numbers of a large SQLite table on several threads. Most of the time of an import is SQLite's
// own, and each connection can take a different stretch of rows.
#pragma once

#include <functional>
#include <span>

#include "profiling/formats/database.h"

namespace copyscope {

/// A row whose columns have been read as integers.
struct NumberRow {
  std::span<const std::optional<std::int64_t>> values;

  std::optional<std::int64_t> optional_integer(int column) const { return values[column]; }
  std::int64_t integer(int column) const { return values[column].value_or(0); }
};

struct NumberTable {
  std::filesystem::path file;  ///< It is opened as an untrusted one.
  std::string select;          ///< A statement that selects from the whole table, with no WHERE.
  int columns = 0;
  std::int64_t last_rowid = 0;
};

/// Calls `visit` on this thread, for the rows in order. Throws a DatabaseError.
void read_numbers(const NumberTable& table, const std::function<void(const NumberRow&)>& visit);

}  // namespace copyscope
