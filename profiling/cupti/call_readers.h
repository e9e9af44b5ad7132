// What CUDA's calls are, told by their names, so that a call's every version and variant is covered.
#pragma once

#include <string_view>

#include "profiling/cupti/call.h"

namespace copyscope {

/// Fills in a call from CUPTI's `functionParams`.
using ArgumentReader = void (*)(const void* parameters, CallInProgress& call);

struct CallType {
  CallInProgress::Does does = CallInProgress::Does::Other;
  ArgumentReader read = nullptr;
  /// It only asks something, and programs make such calls by the million.
  bool chatty = false;
};

/// `name` is CUPTI's, as in "cudaMemcpyAsync_ptsz_v7000".
CallType call_type(std::string_view name);

}  // namespace copyscope
