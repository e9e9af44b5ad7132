#include "engine/boost/driver.h"

#include <array>
#include <atomic>
#include <new>

namespace copyscope::boosting {
namespace {

std::atomic<const Driver*> found_driver = nullptr;

}  // namespace

bool find_driver() {
  if (found_driver == nullptr) {
    if (driver_symbol("cuInit") == nullptr) return false;
    // No lock is held during the lookups, because it could deadlock with the dynamic loader's own.
    const Driver* mine = new (std::nothrow) Driver;
    if (mine == nullptr) return false;
    if (const Driver* none = nullptr; !found_driver.compare_exchange_strong(none, mine)) delete mine;
  }
  return driver().is_complete;
}

const Driver& driver() {
  return *found_driver;
}

Allocation allocation_at(CUdeviceptr address) {
  Allocation found;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_BUFFER_ID,
                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_SYNC_MEMOPS};
  std::array<void*, attributes.size()> values{&found.type,
                                              &found.id,
                                              &found.start,
                                              &found.bytes,
                                              &found.device,
                                              &found.is_managed,
                                              &found.has_synchronous_operations};
  if (driver().pointer_attributes(attributes.size(), attributes.data(), values.data(), address) !=
      CUDA_SUCCESS)
    return {};
  found.is_answered = true;
  return found;
}

ContextPushed::~ContextPushed() {
  if (CUcontext popped = nullptr; is_pushed_) driver().pop_context(&popped);
}

}  // namespace copyscope::boosting
