#include "profiling/formats/profiler_tables.h"

#include <fmt/core.h>

namespace copyscope {

ProfilerTables::ProfilerTables(const std::filesystem::path& file, Task task)
    : path_(file),
      file_(Database::open_untrusted(file)),
      task_(std::move(task)),
      cut_short_(file_.allow_missing_pages()) {
  for (Statement rows = file_.prepare("SELECT name FROM sqlite_master WHERE type = 'table'"); rows.next();)
    tables_.insert(rows.text(0));
}

bool ProfilerTables::has_any(std::string_view part) const {
  return std::ranges::any_of(tables_,
                             [&](const std::string& table) { return table.find(part) != std::string::npos; });
}

bool ProfilerTables::has_rows(const std::string& table) const {
  return !cut_short_ && tables_.contains(table) && file_.prepare("SELECT 1 FROM " + table).next();
}

std::size_t ProfilerTables::rows_in(std::initializer_list<const char*> tables) const {
  if (cut_short_) return 0;
  std::int64_t rows = 0;
  for (const std::string table : tables) {
    if (tables_.contains(table))
      rows +=
          std::clamp<std::int64_t>(file_.integer("SELECT max(rowid) FROM " + table), 0, most_events_in_trace);
  }
  // A row of an event has two times and several numbers, which take at least this many bytes.
  constexpr std::size_t smallest_row = 16;
  return std::min<std::size_t>(rows, std::filesystem::file_size(path_) / smallest_row);
}

std::string ProfilerTables::select(const std::string& table, Columns columns) const {
  const Statement all = file_.prepare("SELECT * FROM " + table);
  std::string list;
  for (const std::string column : columns) {
    if ((column == "start" || column == "copyKind") && !all.has_column(column))
      throw DatabaseError(fmt::format("{} has no column {}", table, column));
    list += (list.empty() ? "" : ", ") + (all.has_column(column) ? fmt::format("[{}]", column) : "NULL");
  }
  return fmt::format("SELECT {} FROM {}", list, table);
}

Task ProfilerTables::next_part() {
  // An export has about a dozen tables that take any time.
  constexpr double share = 1.0 / 12;
  const double from = share * tables_read_++;
  return task_.part(std::min(1.0, from), std::min(1.0, from + share));
}

void ProfilerTables::each_of_numbers(const std::string& table, Columns columns,
                                     const std::function<void(const NumberRow&)>& visit) {
  if (!tables_.contains(table)) return;
  const Task part = next_part();
  const std::int64_t last = file_.integer("SELECT max(rowid) FROM " + table);
  std::size_t done = 0;
  read_numbers({path_, select(table, columns), static_cast<int>(columns.size()), last},
               [&](const NumberRow& row) {
                 part.reach(done++, std::max<std::int64_t>(1, last));
                 visit(row);
               });
}

void ProfilerTables::each_statement(const std::string& table, Columns columns,
                                    const std::function<void(const Statement&)>& visit) {
  if (!tables_.contains(table)) return;
  const Task part = next_part();
  const std::string query = select(table, columns);
  try {
    // The last row of a table that is cut short cannot be reached.
    const std::int64_t expected =
        cut_short_ ? most_events_in_trace : file_.integer("SELECT max(rowid) FROM " + table);
    std::size_t done = 0;
    for (Statement rows = file_.prepare(query); rows.next();
         part.reach(done++, std::max<std::int64_t>(1, expected))) {
      // The missing part of a page reads as zeros, which make rows of NULLs.
      if (!cut_short_ || rows.optional_integer(0)) visit(rows);
    }
  } catch (const DatabaseError&) {
    if (!cut_short_) throw;
  }
}

}  // namespace copyscope
