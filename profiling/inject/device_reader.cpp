#include "profiling/inject/device_reader.h"

#include <bit>

#include "profiling/base/own_thread.h"
#include "profiling/cupti/program_recorder.h"

namespace copyscope {

DeviceReader::DeviceReader(const DriverFunctions& driver, std::chrono::milliseconds patience)
    : driver_(driver), patience_(patience), piece_(largest_fetch) {
  start_own_thread([this] { serve(); });
}

std::optional<ContentHash> DeviceReader::hash_when_idle(CUcontext context, const MemoryRows& rows,
                                                        const std::function<void()>& meanwhile) {
  // A program whose GPU waits for its host in every iteration would otherwise lose that time in every one.
  constexpr int most_timeouts = 3;
  std::unique_lock lock(mutex_);
  if (request_ || timeouts_ >= most_timeouts) return std::nullopt;
  request_ = {context, rows};
  is_wanted_ = true;
  steps_ = 0;
  changed_.notify_all();
  if (changed_.wait_for(lock, patience_, [this] { return !request_ || steps_ > 0; })) {
    lock.unlock();
    meanwhile();
    lock.lock();
    for (std::int64_t before = -1; request_ && steps_ > before;) {
      before = steps_;
      changed_.wait_for(lock, patience_, [this] { return !request_; });
    }
  }
  if (!request_) return answer_;
  is_wanted_ = false;
  ++timeouts_;
  return std::nullopt;
}

bool DeviceReader::step() {
  const std::scoped_lock lock(mutex_);
  if (++steps_ == 1) changed_.notify_all();
  return is_wanted_;
}

void DeviceReader::serve() {
  hide_this_thread();
  // Once the program has stopped waiting, it may begin a capture, which our last calls must not spoil.
  if (CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED; driver_.exchange_capture_mode != nullptr)
    driver_.exchange_capture_mode(&mode);
  for (std::unique_lock lock(mutex_);;) {
    changed_.wait(lock, [this] { return request_.has_value(); });
    const Request request = request_.value_or(Request());
    lock.unlock();
    const std::optional<ContentHash> answer = read(request);
    lock.lock();
    answer_ = answer;
    request_.reset();
    changed_.notify_all();
  }
}

std::optional<ContentHash> DeviceReader::read(const Request& request) {
  std::optional<ContentHash> hash;
  // Nothing is kept from one reading to the next, as the program may reset its context at any time.
  CUstream stream = nullptr;
  // Waiting for a context spoils a capture in any mode, so a request that has been given up must not start.
  if (driver_.set_context(request.context) == CUDA_SUCCESS && is_wanted_ &&
      driver_.synchronize_context() == CUDA_SUCCESS && step() &&
      driver_.create_stream(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS) {
    hash = hash_rows(request.rows, [&](const char* address, Bytes bytes) -> const char* {
      const bool is_read = driver_.download(piece_.data(), std::bit_cast<CUdeviceptr>(address), bytes,
                                            stream) == CUDA_SUCCESS &&
                           driver_.synchronize_stream(stream) == CUDA_SUCCESS;
      return is_read && step() ? piece_.data() : nullptr;
    });
    driver_.destroy_stream(stream);
  }
  driver_.set_context(nullptr);
  return hash;
}

}  // namespace copyscope
