#pragma once

#include <string>
#include <vector>

namespace copyscope {

/// Replaces this process with copyscope-gui, which has all that needs Qt. Throws an Error if it cannot.
[[noreturn]] void become_window_program(std::vector<std::string> arguments,
                                        const std::vector<std::string>& files);

}  // namespace copyscope
