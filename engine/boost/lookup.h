// A program that is linked to the driver finds our entry points first. Every other program asks dlsym or
// cuGetProcAddress for the driver's functions, and gets ours from here. The real resolver is always asked
// first, and its answer is replaced only if it is a version of the function that we know.
#pragma once

#include "engine/boost/hook.h"

namespace copyscope::boosting {

CUresult get_proc_address(const Original<PFN_cuGetProcAddress_v11030>& original, const char* name,
                          void** function, int version, cuuint64_t flags);
CUresult get_proc_address(const Original<PFN_cuGetProcAddress_v12000>& original, const char* name,
                          void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status);

}  // namespace copyscope::boosting
