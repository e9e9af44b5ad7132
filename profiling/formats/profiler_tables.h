// The tables of a profiler's SQLite database. They differ from version to version, so any table may be
// missing, and columns are found by name.
#pragma once

#include <set>

#include "profiling/base/task.h"
#include "profiling/formats/number_table.h"
#include "profiling/trace/builder.h"

namespace copyscope {

/// Its functions throw a DatabaseError if the file is damaged. One that is cut short is read as far as it
/// goes.
class ProfilerTables {
 public:
  using Columns = std::initializer_list<const char*>;

  ProfilerTables(const std::filesystem::path& file, Task task);

  bool cut_short() const { return cut_short_; }
  /// Whether the name of any table contains `part`.
  bool has_any(std::string_view part) const;
  bool has_rows(const std::string& table) const;
  /// About how many rows these tables have in all, and never more than the file could hold.
  std::size_t rows_in(std::initializer_list<const char*> tables) const;

  /// A column that the table lacks reads as NULL, unless its rows mean nothing without it. `visit` takes a
  /// Statement or, if it reads only integers, any row.
  template <class Visitor>
  void each(const std::string& table, Columns columns, const Visitor& visit) {
    if constexpr (std::is_invocable_v<Visitor, NumberRow>) {
      if (!cut_short_) return each_of_numbers(table, columns, visit);
    }
    each_statement(table, columns, visit);
  }

 private:
  void each_of_numbers(const std::string& table, Columns columns,
                       const std::function<void(const NumberRow&)>& visit);
  void each_statement(const std::string& table, Columns columns,
                      const std::function<void(const Statement&)>& visit);
  std::string select(const std::string& table, Columns columns) const;
  Task next_part();

  std::filesystem::path path_;
  Database file_;
  Task task_;
  bool cut_short_;
  int tables_read_ = 0;
  std::set<std::string> tables_;
};

/// The number of a device, a stream or the like. NULL gives `none`.
std::uint32_t number_in(const auto& row, int column) {
  return static_cast<std::uint32_t>(row.optional_integer(column).value_or(none));
}

/// What Event::threads holds for the kernel whose grid and block are in the six columns from `first`.
std::uint32_t threads_in(const auto& row, int first) {
  double threads = 1;
  for (int column = first; column < first + 6; ++column) threads *= static_cast<double>(row.integer(column));
  return narrow_threads(threads);
}

/// From CUPTI's record of a synchronization: its stream, correlation id, event and type are in the four
/// columns from `first`.
CallLink sync_in(const auto& row, int first, std::uint32_t process) {
  constexpr std::int64_t stream_waits_for_event = 2;
  constexpr std::int64_t host_waits_for_stream = 3;
  const std::int64_t type = row.integer(first + 3);
  const bool has_stream = type == stream_waits_for_event || type == host_waits_for_stream;
  return {type == stream_waits_for_event ? CallLink::Type::StreamWaits : CallLink::Type::HostWaits,
          {.process = process, .stream = has_stream ? number_in(row, first) : none},
          number_in(row, first + 1),
          type <= stream_waits_for_event ? number_in(row, first + 2) : none};
}

}  // namespace copyscope
