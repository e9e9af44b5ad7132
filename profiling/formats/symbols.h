#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "profiling/spool/site.h"

struct Dwfl;

namespace copyscope {

/// Whether a frame is of CUDA, or of a library that makes its calls for the user, such as Thrust or PyTorch.
/// `file` is the name of its module, with no folder.
bool is_library_frame(std::string_view file, std::string_view function);

/// "Grid::step" for "Grid::step(int)".
std::string without_parameters(const std::string& function);

/// "aten::to" for the symbol of at::_ops::to_dtype_layout::call. Empty for any symbol but such a `call`.
std::string operator_of_symbol(std::string_view mangled);

/// "image" for `cudaMalloc((void**)&image, size)`. Empty unless the line has exactly one such call.
std::string allocated_variable(const std::string& source_line);

/// Turns a recorded stack into the place in the user's own code that made the call.
class Symbolizer {
 public:
  /// `stack` has the thread's line of Python if it has one, then "\nruntime" for a call of CUDA's runtime,
  /// and then "\nHEX_ADDRESS MODULE" for each frame, the innermost first. The place is such as "solver.cu:41
  /// in step", "train.py:16 in step (aten::item)" or, with no debug information, "step in solver". It has no
  /// folders, which would name the user. If the call `allocates`, its line is read for the variable.
  NamedSite call_site(std::string_view stack, bool allocates = false);

 private:
  struct Frame {
    std::uint64_t address = 0;
    std::string module{};
  };
  struct TensorOperator {
    std::uint64_t start = 0;
    std::string name{};
  };

  Dwfl* session_of(const std::string& module);
  /// The entries of PyTorch's operators in a module, by the addresses at which they end.
  const std::map<std::uint64_t, TensorOperator>& operators_in(const std::string& module);
  NamedSite python_site(std::string_view line, const std::vector<Frame>& frames);
  NamedSite native_site(const std::vector<Frame>& frames, bool of_runtime, bool allocates);

  std::map<std::string, std::shared_ptr<Dwfl>> modules_;
  std::map<std::string, std::map<std::uint64_t, TensorOperator>> operators_;
};

}  // namespace copyscope
