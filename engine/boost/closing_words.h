// What the fixes have done. It is told on stderr when the process exits, if the process used CUDA.
#pragma once

#include <atomic>

#include "profiling/base/units.h"

namespace copyscope::boosting {

struct Tally {
  std::atomic<Bytes> pageable_bytes = 0;  ///< Of all the copies that could have been staged.
  std::atomic<Bytes> staged_upload_bytes = 0;
  std::atomic<Bytes> staged_download_bytes = 0;
  std::atomic<int> threads = 0;
  std::atomic<std::int64_t> reused_device_blocks = 0;
  std::atomic<std::int64_t> reused_pinned_blocks = 0;
  std::atomic<Bytes> pool_threshold = 0;
  std::atomic<bool> has_given_back = false;
  /// Each is null, or a literal that can follow "because".
  std::atomic<const char*> why_not_staged = nullptr;
  std::atomic<const char*> why_not_reused = nullptr;
};

inline constinit Tally tally;

}  // namespace copyscope::boosting
