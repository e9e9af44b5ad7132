#include "profiling/formats/csv_rows.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "profiling/base/text.h"
#include "profiling/base/units.h"

namespace copyscope {

bool LineReader::next() {
  constexpr int end = std::char_traits<char>::eof();
  line_.clear();
  int letter = text_.sbumpc();
  if (letter == end) return false;
  for (; letter != end && letter != '\n' && letter != '\r'; letter = text_.sbumpc()) {
    if (std::ssize(line_) < mebibyte) line_ += static_cast<char>(letter);
  }
  if (letter == '\r' && text_.sgetc() == '\n') text_.sbumpc();
  is_unfinished_ = letter == end;
  if (++number_ == 1 && line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
  return true;
}

CsvRow split_row(std::string_view line, char separator) {
  CsvRow row{.cells = {""}};
  bool& quoted = row.ends_in_quotes;
  for (std::size_t at = 0; at < line.size(); ++at) {
    std::string& cell = row.cells.back();
    if (quoted && line.substr(at).starts_with("\"\"")) {
      cell += line[at++];
    } else if (line[at] == '"' && (quoted || trim(cell).empty())) {
      quoted = !quoted;
    } else if (line[at] == separator && !quoted) {
      row.cells.emplace_back();
    } else {
      cell += line[at];
    }
  }
  for (std::string& cell : row.cells) {
    if (const std::string_view inner = trim(cell); inner.size() < cell.size()) cell = std::string(inner);
  }
  return row;
}

bool starts_like_a_number(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("-.,");
  return first < cell.size() && cell[first] >= '0' && cell[first] <= '9';
}

std::optional<CellNumber> read_cell_number(std::string_view cell, char separator) {
  if (!starts_like_a_number(cell)) return std::nullopt;
  const std::size_t digits_end = std::min(cell.size(), cell.find_first_not_of("-0123456789.,"));
  const std::size_t mark = cell.substr(0, digits_end).find_first_of(".,");
  const int decimals = mark == std::string_view::npos ? 0 : static_cast<int>(digits_end - mark - 1);
  std::string text(cell);
  if (mark != std::string_view::npos && cell[mark] == ',') {
    const bool may_mark_thousands = decimals == 3 && mark <= 3 && cell.front() != '0';
    if (may_mark_thousands && separator != ';') return std::nullopt;
    text[mark] = '.';
  }
  CellNumber number;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number.value);
  const auto length = static_cast<std::size_t>(stop - text.data());
  number.unit = trim(cell.substr(length));
  if (error != std::errc() || number.unit.find_first_of("0123456789") != std::string_view::npos)
    return std::nullopt;
  int exponent = 0;
  if (length > digits_end)
    std::from_chars(text.data() + text.find_first_not_of("eE+", digits_end), stop, exponent);
  number.step = static_cast<long double>(std::pow(10.0, static_cast<double>(exponent) - decimals));
  return number;
}

}  // namespace copyscope
