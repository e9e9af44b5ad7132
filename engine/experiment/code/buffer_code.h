// How generated code names, allocates and frees a buffer.
#pragma once

#include "engine/experiment/format/plan.h"

namespace copyscope {

/// "h_input", "d_work": never a keyword or another buffer's, whatever the user called it.
std::string buffer_identifier(const Plan& frame, std::size_t buffer);
std::string allocation_code(const Plan& frame, std::size_t buffer, const std::string& stream);
std::string release_code(const Plan& frame, std::size_t buffer, const std::string& stream);

}  // namespace copyscope
