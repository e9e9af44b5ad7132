// The memory that the fixes hold must never be the reason why a call of the program fails.
#pragma once

#include "engine/boost/hook.h"

namespace copyscope::boosting {

/// Gives back all that the fixes hold. Returns whether a call that lacked memory should be tried again.
bool give_back_everything();

/// For every call that can fail for lack of memory.
template <class Function, class... Arguments>
CUresult retry_when_short(const Function& original, Arguments... arguments) {
  const CUresult result = original(arguments...);
  if (result != CUDA_ERROR_OUT_OF_MEMORY || !give_back_everything()) return result;
  return original(arguments...);
}

/// Counts what the fixes hold as free, because programs choose the sizes of their buffers by this.
CUresult get_memory_info(const Original<PFN_cuMemGetInfo_v3020>& original, std::size_t* free,
                         std::size_t* total);

}  // namespace copyscope::boosting
