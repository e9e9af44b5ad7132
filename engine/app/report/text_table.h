#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiling/base/units.h"

namespace copyscope {

inline std::string time_text(Nanoseconds time) {
  return format_duration(static_cast<double>(time));
}

using TextRow = std::vector<std::string>;

/// Lines of aligned columns. `alignment` has 'l' or 'r' for each column. A column whose cells are all empty
/// below the first `heading_rows` is left out.
std::string format_table(const std::vector<TextRow>& rows, std::string_view alignment,
                         std::size_t heading_rows = 0);

}  // namespace copyscope
