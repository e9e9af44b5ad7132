// The little of SQLite that sessions and importers need. Values are always bound, never spliced into SQL.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

struct sqlite3;
struct sqlite3_stmt;

namespace copyscope {

/// SQLite's own complaint, or ours about what it returned.
class DatabaseError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  Statement(sqlite3* database, const std::string& sql);

  /// Starts the statement afresh with these values, which must outlast its rows.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int position = 0;
    (bind(++position, values), ...);
    return *this;
  }
  bool has_column(std::string_view name) const;
  /// Moves to the next row, if there is one.
  bool next();

  std::int64_t integer(int column) const;
  std::optional<std::int64_t> optional_integer(int column) const;
  /// Sets each of `values` to the optional_integer of the column at its position.
  void read_integers(std::span<std::optional<std::int64_t>> values) const;
  /// Text or a blob. Empty for NULL.
  std::string text(int column) const;
  /// Folds the row's types and values into a running hash.
  std::uint64_t hash_row(std::uint64_t seed) const;

 private:
  void reset();
  void bind(int position, std::int64_t value);
  void bind(int position, std::string_view text);
  void bind(int position, Blob blob);
  void bind_null(int position);
  template <class Value>
  void bind(int position, const std::optional<Value>& value) {
    value ? bind(position, *value) : bind_null(position);
  }
  void check(int status) const;

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// For one thread at a time.
class Database {
 public:
  static Database create(const std::filesystem::path& path);
  static Database in_memory();
  /// Both are read-only, and run nothing that the file defines: no views, triggers or functions.
  static Database open_untrusted(const std::filesystem::path& path);
  static Database open_untrusted_bytes(std::string_view bytes);

  /// Lets a file that has lost its end be read up to there. Returns whether it has.
  bool allow_missing_pages();

  void execute(const std::string& sql);
  Statement prepare(const std::string& sql) const { return {database_.get(), sql}; }
  /// The first column of the first row.
  std::int64_t integer(const std::string& sql) const;

  /// Adds a row, and returns its rowid.
  template <class... Values>
  std::int64_t insert(const char* table, const Values&... values) {
    prepare(insert_sql(table, sizeof...(values))).with(values...).next();
    return last_row();
  }

  /// What its file would hold.
  std::string bytes() const;

  /// A hash of every row of a table, in order of rowid.
  std::int64_t checksum(const char* table) const;

 private:
  Database(const std::string& name, int flags);
  static std::string insert_sql(const char* table, std::size_t columns);
  std::int64_t last_row() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace copyscope
