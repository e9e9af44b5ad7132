#pragma once

#include <atomic>
#include <map>
#include <set>

#include "profiling/inject/addresses.h"
#include "profiling/inject/device_reader.h"
#include "profiling/inject/sampling.h"
#include "profiling/trace/event.h"

namespace copyscope {

/// Finds out what an upload will do, by reading its target back just before it. So it does not matter
/// whether a copy, a memset, a graph or a kernel wrote there last. Only hashes are kept, and none leaves the
/// process. It must never be destroyed. Any thread may call it.
class TransferWatch {
 public:
  /// What was found at one call.
  struct Sighting {
    std::optional<Repeat> repeat{};
    bool was_sent_before = false;  ///< By the last upload of its line that was compared.
    std::optional<Interval> closed_window{};
    std::optional<Interval> waiting{};  ///< For the GPU to be idle.
    std::optional<Interval> reading{};  ///< From then on.
    /// Of an earlier launch: its correlation id, and whether the memory at each of some addresses changed.
    std::uint32_t launch = 0;
    std::vector<std::pair<const void*, bool>> changes{};
  };

  /// Unless `compares_all`, it reads only within the windows of a WindowSchedule.
  TransferWatch(const DriverFunctions& driver, bool compares_all, Nanoseconds now);

  /// Call this at every beginning and end of a capture.
  void note_capture(const CallInProgress& call);
  /// `line` stands for the call's place in the program, and `addresses` are those of a launch.
  Sighting note(const CallInProgress& call, std::uint64_t line, const Addresses& addresses);
  /// During a window, every call must be noted.
  bool is_in_window() const { return is_in_window_; }
  /// Closes the open window and returns it, unless a reading is under way.
  std::optional<Interval> close_window(Nanoseconds end);

 private:
  struct ReadAllocation {
    const void* address = nullptr;
    MemoryRows rows{};
    ContentHash hash{};
  };

  /// Whether waiting for the call's context waits for all that may write this memory.
  bool is_of_context(const MemoryAt& memory, const CallInProgress& call) const;
  bool may_read(Bytes bytes);
  std::optional<ContentHash> read(
      void* context, const MemoryRows& rows, const std::function<void()>& meanwhile = [] {});
  void note_copy(const CallInProgress& call, std::uint64_t line);
  std::optional<Repeat> compare_upload(void* context, const MemoryRows& source, const MemoryRows& target,
                                       std::uint64_t line);
  void note_download(void* context, const MemoryRows& source);
  void read_before_kernel(const CallInProgress& launch, const Addresses& addresses);
  void read_after_kernel();
  void forget_if_full();

  const DriverFunctions& driver_;
  bool compares_all_;
  std::atomic<bool> is_in_window_ = false;
  /// It is held throughout a reading, so that no capture can begin meanwhile.
  std::mutex mutex_;
  DeviceReader reader_;
  WindowSchedule windows_;
  Sighting sighting_;                             ///< Of the call at hand.
  std::set<std::uintptr_t> captures_;             ///< Those that are open, by their streams.
  std::set<const void*> copied_;                  ///< Where copies to and from the device have begun.
  std::map<const void*, ContentHash> last_sent_;  ///< To each address.
  std::map<std::uint64_t, ContentHash> last_of_line_;
  std::set<ContentHash> downloaded_;
  /// Within windows, a download is read only if an upload of its size has changed its target.
  std::set<Bytes> changing_sizes_;
  std::set<Bytes> unread_sizes_;  ///< The sizes whose latest download was not read.
  std::set<const void*> read_kernels_;
  CallInProgress last_launch_;  ///< The launch for which `before_launch_` was read.
  std::int64_t launching_thread_ = 0;
  std::vector<ReadAllocation> before_launch_;
};

}  // namespace copyscope
