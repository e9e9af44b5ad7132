#include "profiling/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace copyscope {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  // The work is bound by memory, which more threads than this do not make faster.
  constexpr std::size_t most_threads = 16;
  const auto threads = std::min<std::size_t>({count, std::thread::hardware_concurrency(), most_threads});
  std::atomic<std::size_t> next = 0;
  const auto take_work = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < threads; ++i) helpers.push_back(std::async(std::launch::async, take_work));
  take_work();
  for (auto& helper : helpers) helper.get();
}

}  // namespace copyscope
