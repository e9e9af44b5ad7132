// The library's part in `copyscope try`: it reads the clock, and hashes what the program downloads. Outside a
// trial none of this does anything.
#pragma once

#include <optional>

#include "engine/boost/hook.h"

namespace copyscope::boosting {

/// Every entry point passes its result through this.
CUresult note_return(const Hook& hook, CUresult result);

/// Hashes the bytes of a copy that has just been issued, if it is a download. `stream` has no value for a
/// synchronous call.
void note_copy(const Hook& hook, CUdeviceptr target, CUdeviceptr source, std::size_t bytes,
               std::optional<CUstream> stream);

bool drops_wait_of_free();

}  // namespace copyscope::boosting
