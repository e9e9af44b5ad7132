#include "tests/fuzz/database_edits.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include <fmt/core.h>
#include <zstd.h>

#include "profiling/formats/database.h"

namespace copyscope {
namespace {

#pragma pack(push, 1)
struct DatabaseEdit {
  std::uint8_t table, column, row, how;
  std::int64_t value;
};
#pragma pack(pop)

std::vector<std::string> column_texts(const Database& file, const std::string& query, int column = 0) {
  std::vector<std::string> all;
  for (Statement rows = file.prepare(query); rows.next();) all.push_back(rows.text(column));
  return all;
}

/// With one byte changed, inside its compression if it has any.
std::string poked(std::string bytes, std::uint64_t where) {
  std::string plain(std::size_t{1} << 16U, 0);
  const std::size_t size = ZSTD_decompress(plain.data(), plain.size(), bytes.data(), bytes.size());
  const bool packed = ZSTD_isError(size) == 0 && size > 0;
  if (packed) bytes = plain.substr(0, size);
  if (!bytes.empty()) bytes[(where >> 8U) % bytes.size()] = static_cast<char>(where);
  return packed ? plain.substr(0, ZSTD_compress(plain.data(), plain.size(), bytes.data(), bytes.size(), 1))
                : bytes;
}

void apply(Database& file, const std::string& table, const DatabaseEdit edit) {
  const std::vector<std::string> columns = column_texts(file, fmt::format("PRAGMA table_info({})", table), 1);
  const std::vector<std::string> rows = column_texts(file, "SELECT rowid FROM " + table);
  if (rows.empty()) return;
  const std::string& column = columns[edit.column % columns.size()];
  const std::string row = fmt::format("{} WHERE rowid = {}", table, rows[edit.row % rows.size()]);
  const std::int64_t value = edit.value;
  const auto set = [&](const auto& to) {
    file.prepare(fmt::format("UPDATE {} SET [{}] = ?{}", table, column, row.substr(table.size())))
        .with(to)
        .next();
  };
  const std::string old = column_texts(file, fmt::format("SELECT [{}] FROM {}", column, row)).at(0);
  switch (edit.how % 8) {
    case 0: set(value); break;
    case 1: set(value % 16); break;
    case 2: set(value < 0 ? INT64_MIN : INT64_MAX); break;
    case 3: set(std::optional<std::int64_t>()); break;
    case 4: file.execute("DELETE FROM " + row); break;
    case 5: file.execute(fmt::format("INSERT INTO {} SELECT * FROM {}", table, row)); break;
    default: set(Blob{poked(old, value)});
  }
}

}  // namespace

void edit_database(const std::filesystem::path& file, std::string_view edits) {
  Database database = Database::create(file);
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
  const std::vector<std::string> tables =
      column_texts(database, "SELECT name FROM sqlite_master WHERE type = 'table'");
  for (DatabaseEdit edit{}; edits.size() >= sizeof edit; edits.remove_prefix(sizeof edit)) {
    std::memcpy(&edit, edits.data(), sizeof edit);
    // Events are most of what a session holds.
    const bool in_events = edit.table >= 128 && std::ranges::count(tables, "event_blocks") > 0;
    try {
      apply(database, in_events ? "event_blocks" : tables[edit.table % tables.size()], edit);
    } catch (const DatabaseError&) {
      continue;  // The table's own rules forbid that edit.
    }
  }
  if (tables.back() == "checksums") {
    for (const std::string& table : tables)
      database.prepare("UPDATE checksums SET xxh3 = ? WHERE name = ?")
          .with(database.checksum(table.c_str()), table)
          .next();
  }
  database.execute("COMMIT");
}

}  // namespace copyscope
