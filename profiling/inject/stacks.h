#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "profiling/spool/writer.h"

namespace copyscope {

/// Takes the calling thread's stack as a name in a spool. Symbols are looked up later, outside the program:
/// see profiling/formats/symbols.h. Any thread may call it.
class StackTaker {
 public:
  explicit StackTaker(SpoolWriter& spool);

  /// With `may_wait`, a Python thread's line of Python is taken instead, for which it must take the
  /// interpreter's lock. `of_runtime` says that the thread is in a call of CUDA's runtime.
  std::uint32_t take(bool may_wait, bool of_runtime);

 private:
  SpoolWriter& spool_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, std::uint32_t> known_;
};

}  // namespace copyscope
