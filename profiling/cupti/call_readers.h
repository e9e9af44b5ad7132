// How to read the arguments of CUDA's calls.
#pragma once

#include <string_view>

#include "profiling/cupti/call.h"
#include "profiling/trace/calls.h"

namespace copyscope {

/// Fills in a call from CUPTI's `functionParams`.
using ArgumentReader = void (*)(const void* parameters, CallInProgress& call);

struct CallType {
  CallInProgress::Does does = CallInProgress::Does::Other;
  ArgumentReader read = nullptr;
  CallTraits traits{};
};

/// `name` is CUPTI's, as in "cudaMemcpyAsync_ptsz_v7000".
CallType call_type(std::string_view name);

}  // namespace copyscope
