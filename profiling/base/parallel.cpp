#include "profiling/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace copyscope {
namespace {

/// The cores that no helper is using, over all calls at once. So nested calls start no more threads
/// than can run. It falls below zero for a moment when a caller stops
/// waiting.
std::atomic<int>& spare_cores() {
  // The work is bound by memory, which more threads than this do not make faster.
  constexpr unsigned most_threads = 16;
  static std::atomic<int> spare =
      static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, most_threads)) - 1;
  return spare;
}

bool take_core() {
  int spare = spare_cores();
  while (spare > 0 && !spare_cores().compare_exchange_weak(spare, spare - 1)) {
  }
  return spare > 0;
}

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag has_failed;
  std::exception_ptr failure;
  const auto take_work = [&](const auto& before_each) {
    try {
      for (std::size_t i = next++; i < count; i = next++) {
        before_each();
        work(i);
      }
    } catch (...) {
      next = count;
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
  };
  const auto help = [&] {
    take_work([] {});
    ++spare_cores();
  };
  std::vector<std::jthread> helpers;
  // A core may come free at any time.
  take_work([&] {
    while (next < count && helpers.size() + 1 < count && take_core()) helpers.emplace_back(help);
  });
  if (!helpers.empty()) {
    // While this thread waits for its helpers, others may use its core.
    ++spare_cores();
    helpers.clear();
    --spare_cores();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace copyscope
