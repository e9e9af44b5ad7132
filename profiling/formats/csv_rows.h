// Reads the rows of a CSV file as a profiler wrote it or a spreadsheet saved it again.
#pragma once

#include <istream>
#include <optional>
#include <string>
#include <vector>

namespace copyscope {

/// Gives the lines of a text, whether they end in LF, CRLF or CR. A byte-order mark is dropped.
class LineReader {
 public:
  explicit LineReader(std::istream& text) : text_(*text.rdbuf()) {}

  /// Moves to the next line, if there is one. Of a line of over 1 MiB, only that much is kept.
  bool next();
  const std::string& line() const { return line_; }
  std::int64_t number() const { return number_; }  ///< From 1.
  /// Whether the text stops in this line, with no line end.
  bool is_unfinished() const { return is_unfinished_; }

 private:
  std::streambuf& text_;
  std::string line_;
  std::int64_t number_ = 0;
  bool is_unfinished_ = false;
};

struct CsvRow {
  std::vector<std::string> cells;  ///< Without their quotes, and without spaces at either end.
  bool ends_in_quotes = false;     ///< Its last cell lacks the closing quote.
};

/// A row never spans lines, so that a stray quote in a program's own output cannot swallow a table.
CsvRow split_row(std::string_view line, char separator);

/// A number in a cell, and the unit that may follow it, as in "64.5KB".
struct CellNumber {
  long double value = 0;
  /// How much its last digit is worth. A spreadsheet writes 1.23E+11 for a number that it has no room for.
  long double step = 1;
  std::string_view unit;
};

/// Whether a cell starts as a number does.
bool starts_like_a_number(std::string_view cell);
/// Empty for a cell that is no number, or that could mean two, such as 1,234 or 573.581.258. A comma is a
/// decimal mark in a file of semicolons, and wherever it cannot mark thousands.
std::optional<CellNumber> read_cell_number(std::string_view cell, char separator);

}  // namespace copyscope
