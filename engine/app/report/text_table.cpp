#include "engine/app/report/text_table.h"

#include <algorithm>

#include "profiling/base/text.h"

namespace copyscope {

std::string format_table(const std::vector<TextRow>& rows, std::string_view alignment,
                         std::size_t heading_rows) {
  std::vector<std::size_t> widths(alignment.size());
  std::vector<bool> used(alignment.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < rows[row].size(); ++column) {
      widths[column] = std::max(widths[column], character_count(rows[row][column]));
      if (row >= heading_rows && !rows[row][column].empty()) used[column] = true;
    }
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (!used[column]) continue;
      const std::string padding(widths[column] - character_count(row[column]), ' ');
      line.append("  ").append(alignment[column] == 'l' ? row[column] + padding : padding + row[column]);
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace copyscope
