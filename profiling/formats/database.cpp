#include "profiling/formats/database.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <xxhash.h>

namespace copyscope {
namespace {

void check_status(sqlite3* database, int status) {
  if (status != SQLITE_OK)
    throw DatabaseError(database == nullptr ? sqlite3_errstr(status) : sqlite3_errmsg(database));
}

}  // namespace

Statement::Statement(sqlite3* database, const std::string& sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  check_status(database, sqlite3_prepare_v2(database, sql.c_str(), -1, &statement, nullptr));
  statement_.reset(statement);
}

void Statement::check(int status) const {
  check_status(sqlite3_db_handle(statement_.get()), status);
}

void Statement::reset() {
  check(sqlite3_reset(statement_.get()));
}

void Statement::bind(int position, std::int64_t value) {
  check(sqlite3_bind_int64(statement_.get(), position, value));
}

void Statement::bind(int position, std::string_view text) {
  check(sqlite3_bind_text64(statement_.get(), position, text.empty() ? "" : text.data(), text.size(),
                            SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::bind(int position, Blob blob) {
  check(sqlite3_bind_blob64(statement_.get(), position, blob.bytes.data(), blob.bytes.size(), SQLITE_STATIC));
}

void Statement::bind_null(int position) {
  check(sqlite3_bind_null(statement_.get(), position));
}

bool Statement::has_column(std::string_view name) const {
  for (int column = 0; column < sqlite3_column_count(statement_.get()); ++column) {
    if (name == sqlite3_column_name(statement_.get(), column)) return true;
  }
  return false;
}

bool Statement::next() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) check(status);
  return status == SQLITE_ROW;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::optional<std::int64_t> Statement::optional_integer(int column) const {
  sqlite3_value* const value = sqlite3_column_value(statement_.get(), column);
  if (sqlite3_value_type(value) == SQLITE_NULL) return std::nullopt;
  return sqlite3_value_int64(value);
}

void Statement::read_integers(std::span<std::optional<std::int64_t>> values) const {
  for (int column = 0; column < std::ssize(values); ++column) {
    // Returning each through optional_integer costs a third as much again as SQLite's own work.
    sqlite3_value* const value = sqlite3_column_value(statement_.get(), column);
    if (sqlite3_value_type(value) == SQLITE_NULL) {
      values[column].reset();
    } else {
      values[column].emplace(sqlite3_value_int64(value));
    }
  }
}

std::string Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return bytes == nullptr ? "" : std::string(bytes, sqlite3_column_bytes(statement_.get(), column));
}

std::uint64_t Statement::hash_row(std::uint64_t seed) const {
  for (int column = 0; column < sqlite3_column_count(statement_.get()); ++column) {
    seed += sqlite3_column_type(statement_.get(), column);
    const void* bytes = sqlite3_column_blob(statement_.get(), column);
    seed = XXH3_64bits_withSeed(bytes, sqlite3_column_bytes(statement_.get(), column), seed);
  }
  return seed;
}

Database::Database(const std::string& name, int flags) : database_(nullptr, sqlite3_close) {
  sqlite3* database = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &database, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  check_status(database, status);
  for (const int option :
       {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER}) {
    sqlite3_db_config(database, option, 0, nullptr);
  }
  sqlite3_drop_modules(database, nullptr);
}

// An absolute path cannot be mistaken for a URI or for ":memory:".
Database Database::create(const std::filesystem::path& path) {
  return {std::filesystem::absolute(path), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
}

Database Database::in_memory() {
  return {":memory:", SQLITE_OPEN_READWRITE};
}

std::string Database::bytes() const {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, decltype(&sqlite3_free)> data(
      sqlite3_serialize(database_.get(), "main", &size, 0), sqlite3_free);
  if (!data) throw std::bad_alloc();
  return {data.get(), data.get() + size};
}

Database Database::open_untrusted(const std::filesystem::path& path) {
  // Reading a file in WAL mode would make two files beside it, and fail in a read-only folder. That is only
  // needed while its log still has pages.
  std::error_code no_log;
  const bool has_log =
      std::filesystem::file_size(std::filesystem::canonical(path).string() + "-wal", no_log) > 0 && !no_log;
  std::string uri = "file://";
  for (const unsigned char byte : std::filesystem::absolute(path).string())
    uri += byte == '/' ? "/" : fmt::format("%{:02X}", byte);
  Database database(uri + (has_log ? "" : "?immutable=1"), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
  database.execute("PRAGMA cell_size_check = ON");
  return database;
}

bool Database::allow_missing_pages() {
  try {
    integer("SELECT count(*) FROM sqlite_master");
    return false;
  } catch (const DatabaseError&) {
    // With this setting SQLite believes the file's size, and not the number of pages in its header.
    execute("PRAGMA writable_schema = ON");
    integer("SELECT count(*) FROM sqlite_master");
    return true;
  }
}

Database Database::open_untrusted_bytes(std::string_view bytes) {
  Database database = in_memory();
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  check_status(database.database_.get(),
               sqlite3_deserialize(database.database_.get(), "main", data, std::ssize(bytes),
                                   std::ssize(bytes), SQLITE_DESERIALIZE_READONLY));
  return database;
}

void Database::execute(const std::string& sql) {
  check_status(database_.get(), sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::integer(const std::string& sql) const {
  Statement statement = prepare(sql);
  return statement.next() ? statement.integer(0) : 0;
}

std::string Database::insert_sql(const char* table, std::size_t columns) {
  std::string marks = "?";
  while (--columns > 0) marks += ", ?";
  return fmt::format("INSERT INTO {} VALUES ({})", table, marks);
}

std::int64_t Database::last_row() const {
  return sqlite3_last_insert_rowid(database_.get());
}

std::int64_t Database::checksum(const char* table) const {
  std::uint64_t hash = 0;
  for (Statement rows = prepare(fmt::format("SELECT * FROM {} ORDER BY rowid", table)); rows.next();)
    hash = rows.hash_row(hash);
  return static_cast<std::int64_t>(hash);
}

}  // namespace copyscope
