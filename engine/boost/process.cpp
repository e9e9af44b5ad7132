#include "engine/boost/process.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include <pthread.h>

#include "engine/boost/capture.h"
#include "engine/boost/driver.h"
#include "engine/boost/hook.h"

namespace copyscope::boosting {
namespace {

enum class Life { Waiting, Started, Forked };

/// In the order of Fix, as COPYSCOPE_BOOST_WITHOUT names them.
constexpr std::array fix_names{"staging", "reuse", "pool"};
/// A larger number is a mistake, and each thread costs pinned memory.
constexpr long most_forced_threads = 64;

std::atomic<Life> life = Life::Waiting;
std::atomic<const char*> aside_because = nullptr;
std::array<std::atomic<bool>, fix_names.size()> is_left_out{};
std::atomic<int> threads_asked_for = 0;
std::atomic<CUcontext> first_context = nullptr;
std::atomic<bool> has_second_context = false;

/// Several threads may do this at once, with the same result.
void start() {
  if (const char* without = std::getenv("COPYSCOPE_BOOST_WITHOUT")) {
    for (std::size_t fix = 0; fix < fix_names.size(); ++fix)
      is_left_out.at(fix) = std::strstr(without, fix_names.at(fix)) != nullptr;
  }
  if (const char* threads = std::getenv("COPYSCOPE_BOOST_THREADS"))
    threads_asked_for =
        static_cast<int>(std::clamp(std::strtol(threads, nullptr, 10), 0L, most_forced_threads));
  // Our own calls go straight to the driver, so such a library would see only some of what happens.
  if (!std::ranges::all_of(entry_points(),
                           [](const EntryPoint& entry) { return entry.hook->leads_to_driver(); }))
    stand_aside("another preloaded library also replaces the driver's functions");
  pthread_atfork(nullptr, nullptr, [] { life = Life::Forked; });
  life = Life::Started;
}

}  // namespace

CUcontext start_if_in_context() {
  CUcontext context = nullptr;
  if (life == Life::Forked || !find_driver()) return nullptr;
  if (driver().current_context(&context) != CUDA_SUCCESS || context == nullptr) return nullptr;
  if (life == Life::Waiting) start();
  note_context(context);
  return context;
}

CUcontext context_for(Fix fix) {
  CUcontext context = start_if_in_context();
  if (aside_because != nullptr || is_left_out.at(static_cast<std::size_t>(fix)) || is_capturing())
    return nullptr;
  return context;
}

bool has_started() {
  return life == Life::Started;
}

void stand_aside(const char* reason) {
  aside_because = reason;
}

const char* reason_to_stand_aside() {
  return aside_because;
}

void note_context(CUcontext context) {
  CUcontext first = first_context;
  if (first == nullptr && first_context.compare_exchange_strong(first, context)) return;
  if (first != context) has_second_context = true;
}

bool has_one_context() {
  return !has_second_context;
}

int forced_threads() {
  return threads_asked_for;
}

}  // namespace copyscope::boosting
