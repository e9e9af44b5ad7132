#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace copyscope {

using TextRow = std::vector<std::string>;

/// Lines of aligned columns. `alignment` has 'l' or 'r' for each column. A column whose cells are all empty
/// below the first `heading_rows` is left out.
std::string format_table(const std::vector<TextRow>& rows, std::string_view alignment,
                         std::size_t heading_rows = 0);

}  // namespace copyscope
