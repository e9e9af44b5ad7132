#include "engine/boost/shortage.h"

#include <algorithm>
#include <mutex>

#include "engine/boost/capture.h"
#include "engine/boost/closing_words.h"
#include "engine/boost/copies.h"
#include "engine/boost/driver.h"
#include "engine/boost/pools.h"
#include "engine/boost/process.h"
#include "engine/boost/reuse.h"

namespace copyscope::boosting {
namespace {

struct GivingBack {
  /// A second thread that is short of memory waits here until the first has given everything back.
  std::recursive_mutex mutex;
};

}  // namespace

bool give_back_everything() {
  if (!has_started()) return false;
  const std::scoped_lock lock(lasting<GivingBack>().mutex);
  const CaptureRulesRelaxed relaxed;
  if (give_back_blocks()) tally.has_given_back = true;
  if (give_back_pools()) tally.has_given_back = true;
  if (give_back_slots()) tally.has_given_back = true;
  // Another thread may have given something back since the caller's call failed, so it always tries again.
  return true;
}

CUresult get_memory_info(const Original<PFN_cuMemGetInfo_v3020>& original, std::size_t* free,
                         std::size_t* total) {
  const CUresult result = original(free, total);
  CUcontext context = nullptr;
  if (result != CUDA_SUCCESS || free == nullptr || !has_started() ||
      driver().current_context(&context) != CUDA_SUCCESS)
    return result;
  const CaptureRulesRelaxed relaxed;
  *free += kept_device_bytes(context) + kept_pool_bytes();
  if (total != nullptr) *free = std::min(*free, *total);
  return result;
}

}  // namespace copyscope::boosting
