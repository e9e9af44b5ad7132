#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "profiling/cupti/call.h"
#include "profiling/spool/writer.h"

namespace copyscope {

/// Takes the calling thread's stack as a name in a spool. Symbols are looked up later, outside the program:
/// see profiling/formats/symbols.h. Any thread may call it.
class StackTaker {
 public:
  explicit StackTaker(SpoolWriter& spool);

  struct Stack {
    std::uint32_t name = 0;
    bool is_of_python = false;  ///< Its text begins with the thread's line of Python.
  };
  Stack take(const CallInProgress& call);

 private:
  std::string describe(const void* frame);

  SpoolWriter& spool_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, std::uint32_t> known_;
  std::unordered_map<std::string, std::string> paths_;  ///< Of modules, by the loader's names for them.
};

}  // namespace copyscope
