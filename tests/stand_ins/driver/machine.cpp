#include "tests/stand_ins/driver/machine.h"

#include <algorithm>
#include <cstdio>

#include <unistd.h>

namespace stand_in {
namespace {

[[gnu::destructor]] void print_counts() {
  if (machine().initialized_in != getpid() || setting("STAND_IN_SILENT") != 0) return;
  for (const auto& [name, count] : machine().counts)
    std::fprintf(stderr, "Stand-in: %s %zu\n", name.c_str(), count);
}

}  // namespace

long setting(const char* name, long otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : std::strtol(value, nullptr, 10);
}

void misused(const char* how) {
  std::fprintf(stderr, "The stand-in driver was misused: %s.\n", how);
  std::_Exit(70);
}

Machine& machine() {
  static auto* const the_machine = new Machine;
  return *the_machine;
}

Thread& this_thread() {
  thread_local Thread thread;
  return thread;
}

CUcontext current_context() {
  return this_thread().contexts.empty() ? nullptr : this_thread().contexts.back();
}

CUresult in_driver(const std::function<CUresult()>& body) {
  if (machine().initialized_in != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
  const std::scoped_lock lock(machine().mutex);
  std::vector<std::shared_ptr<Work>>& pending = machine().pending;
  std::erase_if(pending, [](const auto& work) { return work->is_done; });
  // Most work must outlast the dozen calls that the library makes around one of the program's.
  constexpr unsigned calls_for_each_throw = 32;
  if (!pending.empty() && machine().dice() % calls_for_each_throw == 0)
    try_to_finish(pending[machine().dice() % pending.size()]);
  return body();
}

CUresult in_context(const std::function<CUresult()>& body) {
  return in_driver([&] { return current_context() == nullptr ? CUDA_ERROR_INVALID_CONTEXT : body(); });
}

CUstream stream_of(CUstream handle) {
  CUcontext context = current_context();
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return &context->legacy;
  if (handle != CU_STREAM_PER_THREAD) return handle;
  CUstream& own = context->per_thread[std::this_thread::get_id()];
  if (own == nullptr) own = &machine().streams.emplace_back(CUstream_st{context});
  return own;
}

std::shared_ptr<Work> issue(CUstream stream, std::function<void()> run) {
  if (stream->capture) {
    stream->capture->nodes.push_back(std::move(run));
    return nullptr;
  }
  auto work = std::make_shared<Work>();
  work->run = std::move(run);
  work->after.push_back(stream->last);
  CUstream legacy = &stream->context->legacy;
  if (stream == legacy) {
    for (const CUstream_st& other : machine().streams) {
      if (other.context == stream->context && other.is_blocking) work->after.push_back(other.last);
    }
  } else if (stream->is_blocking) {
    work->after.push_back(legacy->last);
  }
  machine().pending.push_back(work);
  return stream->last = work;
}

bool try_to_finish(const std::shared_ptr<Work>& work) {
  if (!work || work->is_done) return true;
  if (!std::ranges::all_of(work->after, try_to_finish) || (work->can_run && !work->can_run())) return false;
  if (work->run) work->run();
  *work = {};
  return work->is_done = true;
}

// The pointer is a copy, because another thread may replace the one that the caller passed.
void wait_for(std::shared_ptr<Work> work) {  // NOLINT(performance-unnecessary-value-param)
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (!try_to_finish(work)) {
    if (std::chrono::steady_clock::now() > limit) misused("a call waits for work that waits for the host");
    ++machine().counts["blocked"];
    machine().mutex.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    machine().mutex.lock();
  }
}

void wait_for_context(CUcontext context) {
  wait_for(context->legacy.last);
  for (const CUstream_st& stream : machine().streams) {
    if (stream.context == context) wait_for(stream.last);
  }
}

bool spoils_a_capture() {
  const CUstreamCaptureMode own_mode = this_thread().capture_mode;
  bool spoils = false;
  for (const CUstream_st& stream : machine().streams) {
    Capture* capture = stream.capture.get();
    if (capture == nullptr || own_mode == CU_STREAM_CAPTURE_MODE_RELAXED) continue;
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                             : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && own_mode == capture->mode;
    if (forbids) spoils = capture->is_spoiled = true;
  }
  return spoils;
}

}  // namespace stand_in

/// Lets a test wait until some thread is blocked in the driver.
extern "C" bool stand_in_has_blocked() {
  const std::scoped_lock lock(stand_in::machine().mutex);
  return stand_in::machine().counts.contains("blocked");
}
