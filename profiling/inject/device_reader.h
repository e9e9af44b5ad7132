// Reads device memory while a thread of the program stands in a CUPTI callback.
//
// The reading is done by a thread of our own, for two reasons. CUPTI does not promise that a callback may
// wait for the GPU. And the GPU may be waiting for the program's thread, which must then be able to stop
// waiting.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "profiling/inject/driver.h"
#include "profiling/inject/rows.h"

namespace copyscope {

/// It must never be destroyed, as its thread may be in the driver for good. One thread at a time may call it.
class DeviceReader {
 public:
  /// If one step of a reading takes longer than `patience`, the GPU is taken to be waiting for the host.
  DeviceReader(const DriverFunctions& driver, std::chrono::milliseconds patience);

  /// What the rows hold once all the work that the context has been given is done. Nothing if that took too
  /// long, or failed. The calling thread runs `meanwhile` as soon as the GPU is idle.
  std::optional<ContentHash> hash_when_idle(CUcontext context, const MemoryRows& rows,
                                            const std::function<void()>& meanwhile);

 private:
  struct Request {
    CUcontext context = nullptr;
    MemoryRows rows{};
  };

  void serve();
  std::optional<ContentHash> read(const Request& request);
  /// Counts a step as done. Returns whether the answer is still wanted.
  bool step();

  const DriverFunctions& driver_;
  std::chrono::milliseconds patience_;
  std::vector<char> piece_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Request> request_;  ///< It stays until it has been served, even if nobody waits any more.
  std::optional<ContentHash> answer_;
  std::int64_t steps_ = 0;
  std::atomic<bool> is_wanted_ = false;
  int timeouts_ = 0;
};

}  // namespace copyscope
