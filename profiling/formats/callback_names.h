// CUPTI knows each call of CUDA by a callback id, which never changes, and nvprof stores only that. The names
// are kept here because CUPTI need not be installed where a trace is read.
#pragma once

#include <cstdint>
#include <string>

namespace copyscope {

/// A name such as "cudaMemcpyAsync", with no ending for its version. An id that is newer than CUDA 13.0 gives
/// "runtime call 900".
std::string runtime_call_name(std::int64_t callback);
/// The same for the driver's calls, such as "cuLaunchKernel".
std::string driver_call_name(std::int64_t callback);

}  // namespace copyscope
