#pragma once

#include <string>

namespace copyscope {

/// Where in the user's own code a call was made.
struct NamedSite {
  std::string place{};     ///< "solver.cu:41 in step"
  std::string variable{};  ///< What that line calls the memory that it allocates, if that could be read.
  bool converts = false;   ///< PyTorch uploads a temporary tensor there, which it has cast or gathered.
};

}  // namespace copyscope
