// The man page and the shells' completions, written from the commands' own options so that they cannot
// differ.
#pragma once

namespace CLI {
class App;
}

namespace copyscope {

/// `copyscope reference man|bash|zsh|fish` prints one. The build installs them.
void add_reference_command(CLI::App& app);

}  // namespace copyscope
