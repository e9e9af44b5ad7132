// A run's breakdown as CSV.
#pragma once

#include <array>
#include <iosfwd>
#include <string_view>

#include "profiling/analysis/breakdown.h"

namespace copyscope {

/// What `export --view` calls them.
constexpr std::array<std::string_view, 5> table_view_names{"ranks", "collectives", "kernels", "ranges",
                                                           "data"};

/// `view` is one of those.
void write_table_csv(const Breakdown& breakdown, std::string_view view, std::ostream& out);

/// Whether these first bytes are those of such a table.
bool is_table_csv(std::string_view start);

}  // namespace copyscope
