#pragma once

#include <string_view>

namespace copyscope {

std::string_view version();

}  // namespace copyscope
