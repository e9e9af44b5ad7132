#include "profiling/formats/table_headings.h"

#include <algorithm>
#include <cmath>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

struct HeadingWords {
  std::string_view of_nvprof;
  std::string_view of_nsys;
};

/// In the order of TableColumn, in lower case and with no spaces.
constexpr std::array<HeadingWords, table_column_count> heading_words{{{"start", "start"},
                                                                      {"duration", "duration"},
                                                                      {"name", "name"},
                                                                      {"correlationid", "corrid"},
                                                                      {"size", "bytes"},
                                                                      {"unifiedmemory", ""},
                                                                      {"srcmemtype", "srcmemkd"},
                                                                      {"dstmemtype", "dstmemkd"},
                                                                      {"device", "device"},
                                                                      {"stream", "strm"},
                                                                      {"srcdev", ""},
                                                                      {"dstdev", ""},
                                                                      {"", "pid"},
                                                                      {"", "tid"},
                                                                      {"gridx", "grdx"},
                                                                      {"gridy", "grdy"},
                                                                      {"gridz", "grdz"},
                                                                      {"blockx", "blkx"},
                                                                      {"blocky", "blky"},
                                                                      {"blockz", "blkz"}}};

std::string bare_letters(std::string_view text) {
  std::string letters = lower(text);
  std::erase_if(letters, [](char letter) {
    return std::string_view(" \t_-()").find(letter) != std::string_view::npos;
  });
  return letters;
}

}  // namespace

TableHeadings::TableHeadings(const CsvRow& row, char separator) : separator_(separator) {
  for (std::size_t position = 0; position < row.cells.size(); ++position) {
    // nsys writes a unit as in "Start (ns)". Its report scripts, when run alone, write "Start:ts_ns".
    const std::string_view heading = row.cells[position];
    const std::size_t unit = std::min(heading.size(), heading.find_first_of("(:"));
    const std::string word = bare_letters(heading.substr(0, unit));
    if (word.empty()) continue;
    ++headings_;
    const auto* known = std::ranges::find_if(heading_words, [&](const HeadingWords& each) {
      return word == each.of_nvprof || word == each.of_nsys;
    });
    if (known == heading_words.end()) continue;
    is_of_nsys_ = is_of_nsys_ || word != known->of_nvprof;
    const std::string_view rest = heading.substr(unit);
    places_.at(known - heading_words.begin()) = {position,
                                                 bare_letters(rest.substr(rest.find_last_of(":_") + 1))};
    width_ = position + 1;
  }
}

std::optional<TableHeadings> TableHeadings::in_line(std::string_view line) {
  if (lower(line).find("duration") == std::string::npos) return std::nullopt;
  for (const char separator : {',', ';', '\t'}) {
    using enum TableColumn;
    TableHeadings found(split_row(line, separator), separator);
    if (!found.has(Start) || !found.has(Duration) || !found.has(Name)) continue;
    // nsys has timelines of other things too, such as NVTX ranges. The old nvprof lists calls in three
    // columns.
    if ((found.has(Device) && found.has(Stream)) || found.has(Correlation) || found.headings_ == 3)
      return found;
  }
  return std::nullopt;
}

std::string_view TableHeadings::cell(const CsvRow& row, TableColumn column) const {
  const std::size_t position = place(column).position.value_or(row.cells.size());
  return position < row.cells.size() ? std::string_view(row.cells[position]) : std::string_view();
}

bool TableHeadings::take_units(const CsvRow& row) {
  if (!nanoseconds_in(cell(row, TableColumn::Start)) || !cell(row, TableColumn::Name).empty()) return false;
  for (int column = 0; column < table_column_count; ++column)
    places_.at(column).unit = cell(row, static_cast<TableColumn>(column));
  return true;
}

std::optional<long double> TableHeadings::bytes_in(std::string_view unit) const {
  const std::string word = lower(unit);
  if (word.empty() || word == "b" || word == "byte" || word == "bytes") return 1;
  const std::size_t power = std::string_view("kmgt").find(word.front());
  const std::string ending = word.substr(1);
  if (power == std::string_view::npos || (ending != "b" && ending != "ib")) return std::nullopt;
  return std::pow(is_of_nsys_ && ending == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
}

std::optional<long double> TableHeadings::nanoseconds_in(std::string_view unit) {
  constexpr auto units = std::to_array<std::pair<std::string_view, long double>>({{"ns", 1},
                                                                                  {"nsec", 1},
                                                                                  {"us", 1e3},
                                                                                  {"usec", 1e3},
                                                                                  {"µs", 1e3},
                                                                                  {"μs", 1e3},
                                                                                  {"ms", 1e6},
                                                                                  {"msec", 1e6},
                                                                                  {"s", 1e9},
                                                                                  {"sec", 1e9}});
  const auto* found =
      std::ranges::find_if(units, [&](const auto& each) { return same_name(each.first, unit); });
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace copyscope
