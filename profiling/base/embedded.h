#pragma once

#include <string_view>
#include <vector>

namespace copyscope {

/// A file of resources/ that the build compiled in (copyscope_embed in Targets.cmake).
struct EmbeddedFile {
  std::string_view name;  ///< With its ending, without its folder.
  std::string_view bytes;

  std::string_view stem() const { return name.substr(0, name.rfind('.')); }
};

}  // namespace copyscope
