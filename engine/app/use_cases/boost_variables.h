#pragma once

#include <map>
#include <string>

namespace copyscope {

/// The environment variables that preload the boost library into a program and its children. Throws an Error
/// if the library is missing, or lies where the loader cannot be told to look.
std::map<std::string, std::string> boost_variables();

}  // namespace copyscope
