#pragma once

#include <map>
#include <set>

#include "profiling/cupti/call.h"
#include "profiling/inject/device_reader.h"
#include "profiling/trace/event.h"

namespace copyscope {

/// Finds out what each upload will do, by reading its target back just before it. So it does not matter
/// whether a copy, a memset, a graph or a kernel wrote there last. Only hashes are kept, and none leaves the
/// process. It must never be destroyed. Any thread may call it.
class TransferWatch {
 public:
  explicit TransferWatch(const DriverFunctions& driver) : driver_(driver), reader_(driver) {}

  /// Takes every copy, and every beginning and end of a capture. Gives nothing unless the call is an upload
  /// that could be compared with its target.
  std::optional<Repeat> note(const CallInProgress& call);

 private:
  void note_capture(const CallInProgress& call);
  /// Whether waiting for the call's context waits for all that may write this memory.
  bool is_of_context(const MemoryAt& memory, const CallInProgress& call) const;
  std::optional<Repeat> compare_upload(CUcontext context, const MemoryRows& source, const MemoryRows& target);
  void forget_if_full();

  const DriverFunctions& driver_;
  /// It is held throughout a reading, so that no capture can begin meanwhile.
  std::mutex mutex_;
  DeviceReader reader_;
  std::set<std::uintptr_t> captures_;             ///< Those that are open, by their streams.
  std::map<const void*, ContentHash> last_sent_;  ///< To each address.
  std::set<ContentHash> downloaded_;
};

}  // namespace copyscope
