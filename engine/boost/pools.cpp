#include "engine/boost/pools.h"

#include <array>
#include <mutex>
#include <set>

#include "engine/boost/capture.h"
#include "engine/boost/closing_words.h"
#include "engine/boost/driver.h"
#include "engine/boost/memory_limits.h"
#include "engine/boost/process.h"
#include "engine/boost/shortage.h"

namespace copyscope::boosting {
namespace {

/// No machine has more GPUs. The pool of one with a higher number would be left as it is.
constexpr int most_devices = 64;

enum class Threshold { NotLookedAt, Raised, LeftAlone };

struct Pools {
  /// A profiler may call us from within a driver call that we make under this lock.
  std::recursive_mutex mutex;
  /// These change only under the lock.
  std::array<std::atomic<Threshold>, most_devices> thresholds{};
  /// The pools whose threshold the program has set, even if it set it to 0.
  std::set<CUmemoryPool> chosen_by_program;
};

/// Returns false if the thread has no GPU that we keep track of.
bool find_device(CUdevice& device) {
  return driver().current_device(&device) == CUDA_SUCCESS && device >= 0 && device < most_devices;
}

/// Null unless we have raised its threshold. The handle is asked for each time, as the GPU may have been
/// reset.
CUmemoryPool raised_pool(CUdevice device) {
  CUmemoryPool pool = nullptr;
  if (lasting<Pools>().thresholds.at(device) != Threshold::Raised) return nullptr;
  return driver().default_pool(&pool, device) == CUDA_SUCCESS ? pool : nullptr;
}

void raise_threshold(CUdevice device) {
  auto& pools = lasting<Pools>();
  if (pools.thresholds.at(device) != Threshold::NotLookedAt) return;
  const std::scoped_lock lock(pools.mutex);
  if (pools.thresholds.at(device) != Threshold::NotLookedAt) return;
  pools.thresholds.at(device) = Threshold::LeftAlone;

  const CaptureRulesRelaxed relaxed;
  CUmemoryPool pool = nullptr;
  cuuint64_t threshold = 0;
  if (driver().default_pool(&pool, device) != CUDA_SUCCESS || pools.chosen_by_program.contains(pool)) return;
  if (driver().pool_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold) != CUDA_SUCCESS ||
      threshold != 0 || is_device_nearly_full())
    return;
  threshold = most_kept_device_bytes();
  if (driver().set_pool_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold) != CUDA_SUCCESS)
    return;
  pools.thresholds.at(device) = Threshold::Raised;
  tally.pool_threshold = static_cast<Bytes>(threshold);
}

/// Starts the library if the thread has a context, because a program may set a threshold before anything
/// else.
bool concerns_us(CUmemPool_attribute attribute) {
  if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) return false;
  start_if_in_context();
  return has_started();
}

}  // namespace

CUresult allocate_in_stream(const Original<PFN_cuMemAllocAsync_v11020>& original, CUdeviceptr* address,
                            std::size_t bytes, CUstream stream) {
  if (CUdevice device = 0; context_for(Fix::Pool) != nullptr && find_device(device)) raise_threshold(device);
  return retry_when_short(original, address, bytes, stream);
}

CUresult set_pool_attribute(const Original<PFN_cuMemPoolSetAttribute_v11020>& original, CUmemoryPool pool,
                            CUmemPool_attribute attribute, void* value) {
  if (!concerns_us(attribute)) return original(pool, attribute, value);
  auto& pools = lasting<Pools>();
  const std::scoped_lock lock(pools.mutex);
  const CUresult result = original(pool, attribute, value);
  if (result != CUDA_SUCCESS) return result;
  for (int device = 0; device < most_devices; ++device) {
    if (raised_pool(device) == pool) pools.thresholds.at(device) = Threshold::LeftAlone;
  }
  try {
    pools.chosen_by_program.insert(pool);
  } catch (const std::bad_alloc&) {
    stand_aside("the process ran out of host memory");
  }
  return result;
}

CUresult get_pool_attribute(const Original<PFN_cuMemPoolGetAttribute_v11020>& original, CUmemoryPool pool,
                            CUmemPool_attribute attribute, void* value) {
  if (!concerns_us(attribute)) return original(pool, attribute, value);
  auto& pools = lasting<Pools>();
  const std::scoped_lock lock(pools.mutex);
  const CUresult result = original(pool, attribute, value);
  for (int device = 0; device < most_devices && result == CUDA_SUCCESS; ++device) {
    if (raised_pool(device) == pool) *static_cast<cuuint64_t*>(value) = 0;
  }
  return result;
}

Bytes kept_pool_bytes() {
  auto& pools = lasting<Pools>();
  const std::scoped_lock lock(pools.mutex);
  CUdevice device = 0;
  CUmemoryPool pool = find_device(device) ? raised_pool(device) : nullptr;
  if (pool == nullptr) return 0;
  cuuint64_t reserved = 0;
  cuuint64_t used = 0;
  if (driver().pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved) != CUDA_SUCCESS ||
      driver().pool_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used) != CUDA_SUCCESS ||
      used > reserved)
    return 0;
  return static_cast<Bytes>(reserved - used);
}

bool give_back_pools() {
  auto& pools = lasting<Pools>();
  const std::scoped_lock lock(pools.mutex);
  bool was_raised = false;
  for (int device = 0; device < most_devices; ++device) {
    CUmemoryPool pool = raised_pool(device);
    pools.thresholds.at(device) = Threshold::LeftAlone;
    if (pool == nullptr) continue;
    cuuint64_t nothing = 0;
    driver().set_pool_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &nothing);
    driver().trim_pool(pool, 0);
    was_raised = true;
  }
  return was_raised;
}

}  // namespace copyscope::boosting
