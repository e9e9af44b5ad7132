// The commands' flags and their help.
#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace copyscope {

/// Parsing the command line runs its command, which sets `code`. By then `program` must hold the words that
/// follow "--".
void add_commands(CLI::App& app, int& code, const std::vector<std::string>& program);

}  // namespace copyscope
