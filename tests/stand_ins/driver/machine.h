// A stand-in for libcuda.so.1, with two GPUs whose memory is host memory. It shows whether calls are correct,
// and says nothing about speed.
//
// Work runs as late as CUDA allows: when something waits for it, or when a seeded throw of the dice picks it.
// So streams are out of step, and a missing wait or a wrong order gives wrong bytes.
//
//   STAND_IN_SEED             seeds the dice
//   STAND_IN_MIB              the GPUs' memory, and again the memory that can be pinned; by default 1024
//   STAND_IN_NEVER_WAITS      asynchronous uploads of pageable memory do not wait for their stream
//   STAND_IN_INTEGRATED       the GPUs say that they are integrated
//   STAND_IN_FAILING_RECORD   the cuEventRecord with this number fails
//   STAND_IN_NEWER            this function has a new version in CUDA 99
//
// When the process exits, the stand-in prints what it has counted on stderr, unless STAND_IN_SILENT is 1.
#pragma once

#include <array>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <string>
#include <thread>

#include "tests/stand_ins/driver/functions.h"

namespace stand_in {

struct Work {
  std::vector<std::shared_ptr<Work>> after;
  std::function<void()> run;
  std::function<bool()> can_run;  ///< Most work has none.
  bool is_done = false;
};

struct Capture {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<std::function<void()>> nodes{};
  bool is_spoiled = false;
};

enum class Kind { Device, Managed, Pooled, Pinned, Registered };
struct Memory {
  Kind kind = Kind::Device;
  std::size_t bytes = 0;
  CUcontext context = nullptr;
  unsigned long long id = 0;
  unsigned has_synchronous_operations = 0;

  bool is_on_host() const { return kind == Kind::Pinned || kind == Kind::Registered; }
};

}  // namespace stand_in

// NOLINTBEGIN(readability-identifier-naming): cuda.h gives these their names.
struct CUstream_st {
  CUcontext context = nullptr;
  bool is_blocking = true;
  std::shared_ptr<stand_in::Work> last{};
  std::unique_ptr<stand_in::Capture> capture{};
};
struct CUevent_st {
  CUcontext context = nullptr;  ///< This is null once the event is destroyed.
  std::shared_ptr<stand_in::Work> recorded{};
};
struct CUctx_st {
  CUstream_st legacy{this};
  std::map<std::thread::id, CUstream> per_thread;
};
struct CUmemPoolHandle_st {
  cuuint64_t threshold = 0;
  cuuint64_t reserved = 0;
  cuuint64_t used = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {

/// The value of one of the variables above.
long setting(const char* name, long otherwise = 0);
/// Ends the process, for what would hang or crash a real driver.
[[noreturn]] void misused(const char* how);

struct Machine {
  std::mutex mutex;
  int initialized_in = 0;  ///< The process that called cuInit. Its forked children cannot use the driver.
  std::mt19937 dice{static_cast<unsigned>(setting("STAND_IN_SEED"))};
  std::array<CUctx_st, 2> contexts;
  std::list<CUstream_st> streams;
  std::list<CUevent_st> events;
  std::vector<std::shared_ptr<Work>> pending;

  std::size_t capacity = static_cast<std::size_t>(setting("STAND_IN_MIB", 1024)) << 20U;
  std::map<CUdeviceptr, Memory> memory;
  unsigned long long allocations = 0;
  void* last_freed = nullptr;  ///< The next allocation gets this address again if it fits there.
  CUmemPoolHandle_st pool;     ///< Both GPUs share it, as they share their memory.
  std::map<std::string, std::size_t> counts;
};
Machine& machine();

struct Thread {
  std::vector<CUcontext> contexts;
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
};
Thread& this_thread();
CUcontext current_context();

/// Every function runs its body through one of these, under the machine's lock. They refuse a process that
/// has not called cuInit, and let some work run. The second also refuses a thread that has no context.
CUresult in_driver(const std::function<CUresult()>& body);
CUresult in_context(const std::function<CUresult()>& body);

/// Resolves the null stream, as the legacy stream, and the special handles.
CUstream stream_of(CUstream handle);
/// For the per-thread forms of functions.
inline CUstream or_per_thread(CUstream handle) {
  return handle == nullptr ? CU_STREAM_PER_THREAD : handle;
}

/// Puts work in a stream or, if that is being captured, in its graph. Then it returns null.
std::shared_ptr<Work> issue(CUstream stream, std::function<void()> run);
/// Runs this and all that it comes after, as far as they can run. Returns whether it is done.
bool try_to_finish(const std::shared_ptr<Work>& work);
/// Other threads may call the driver while this waits.
void wait_for(std::shared_ptr<Work> work);
void wait_for_context(CUcontext context);

/// For the calls that CUDA forbids during a capture. If this one is forbidden now, it spoils the capture.
bool spoils_a_capture();

inline std::byte* bytes_at(CUdeviceptr address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}
/// The end of the machine's `memory` if the address is pageable.
std::map<CUdeviceptr, Memory>::iterator memory_at(CUdeviceptr address);
std::size_t free_device_bytes();
void free_memory_of(CUcontext context);
/// A sync makes the pool give back what is over its threshold.
void shrink_pool(cuuint64_t bytes_to_keep);

}  // namespace stand_in
