#include "engine/boost/memory_limits.h"

#include <algorithm>

#include "engine/boost/driver.h"
#include "engine/staging/share.h"

namespace copyscope::boosting {
namespace {

/// One part in this many may be kept. That is room for the scratch buffers of a loop, but not for its data.
constexpr Bytes parts_of_memory = 16;
/// Pinned memory cannot be swapped out, so even a very large machine gives no more than this.
constexpr Bytes most_pinned_on_any_machine = 2 * gibibyte;
/// With less than one part in this many free, someone may soon need what we would keep.
constexpr std::size_t parts_of_which_one_stays_free = 4;

}  // namespace

Bytes most_kept_device_bytes() {
  CUdevice device = 0;
  std::size_t total = 0;
  if (driver().current_device(&device) != CUDA_SUCCESS ||
      driver().device_memory(&total, device) != CUDA_SUCCESS)
    return 0;
  return static_cast<Bytes>(total) / parts_of_memory;
}

Bytes most_kept_pinned_bytes() {
  static const Bytes limit = std::min(staging::share_of(staging::this_machine()).memory / parts_of_memory,
                                      most_pinned_on_any_machine);
  return limit;
}

bool is_device_nearly_full() {
  std::size_t free = 0;
  std::size_t total = 0;
  return driver().memory_info(&free, &total) != CUDA_SUCCESS || free < total / parts_of_which_one_stays_free;
}

}  // namespace copyscope::boosting
