#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "profiling/cupti/call.h"
#include "profiling/trace/event.h"

namespace copyscope {

/// Remembers what was uploaded where, by hashes, to tell when the same bytes go up again. It cannot see what
/// kernels write. Any thread may call it.
class UploadMemory {
 public:
  /// Takes every copy, set and free.
  std::optional<Repeat> note(const CallInProgress& call);

 private:
  struct Upload {
    std::uintptr_t end = 0;
    std::uint64_t hash = 0;
  };

  void forget(std::uintptr_t start, std::uintptr_t end);

  std::mutex mutex_;
  std::map<std::uintptr_t, Upload> in_place_;    ///< By address. They do not overlap.
  std::unordered_map<std::uint64_t, int> seen_;  ///< With how many are still in place.
};

}  // namespace copyscope
