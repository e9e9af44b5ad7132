#pragma once

#include <map>
#include <memory>
#include <string>

#include "profiling/spool/site.h"

struct Dwfl;

namespace copyscope {

/// Whether a frame is of CUDA, or of a library that makes its calls for the user, such as Thrust or PyTorch.
/// `file` is the name of its module, with no folder.
bool is_library_frame(std::string_view file, std::string_view function);

/// "Grid::step" for "Grid::step(int)".
std::string without_parameters(const std::string& function);

/// "image" for `cudaMalloc((void**)&image, size)`. Empty unless the line has exactly one such call.
std::string allocated_variable(const std::string& source_line);

/// Turns a recorded stack into the place in the user's own code that made the call.
class Symbolizer {
 public:
  /// `stack` has "\nHEX_ADDRESS MODULE" for each frame, the innermost first, after "\nruntime" for a call of
  /// CUDA's runtime. Other text is returned as it is. The place is such as "solver.cu:41 in step" or, with no
  /// debug information, "step in solver". It has no folders, which would name the user. If the call
  /// `allocates`, its line is read for the variable.
  NamedSite call_site(std::string_view stack, bool allocates = false);

 private:
  Dwfl* session_of(const std::string& module);

  std::map<std::string, std::shared_ptr<Dwfl>> modules_;
};

}  // namespace copyscope
