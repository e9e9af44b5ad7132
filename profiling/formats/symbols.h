#pragma once

#include <map>
#include <memory>
#include <string>

struct Dwfl;

namespace copyscope {

/// Turns a recorded stack into the place in the user's own code that made the call.
class Symbolizer {
 public:
  /// `stack` has "\nHEX_ADDRESS MODULE" for each frame, the innermost first. Other text is returned as it is.
  /// The answer is such as "solver.cu:41 in step" or, with no debug information, "step in solver". It has no
  /// folders, which would name the user.
  std::string call_site(std::string_view stack);

 private:
  struct Location {
    std::string
        line;  ///< Empty with no debug information, or if it is all in headers that are not the user's.
    std::string function;
  };

  Location locate(const std::string& module, std::uint64_t address);

  std::map<std::string, std::shared_ptr<Dwfl>> modules_;
};

}  // namespace copyscope
