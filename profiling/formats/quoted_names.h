// Until 2026 PyTorch wrote the names of events without escaping their quotes, which is not JSON.
#pragma once

#include <string>

namespace copyscope {

/// Escapes the quotes inside each such name. `lines` must not start or end in the middle of one.
void escape_quotes_in_names(std::string& lines);

}  // namespace copyscope
