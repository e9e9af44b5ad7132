#pragma once

#include <array>
#include <cstddef>
#include <functional>

namespace copyscope {

/// Calls `work(i)` for each i below `count`, on all cores, and returns when all are done. The first exception
/// ends the work early and is thrown again here.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

/// The same for a few different jobs.
template <class... Jobs>
void in_parallel(const Jobs&... jobs) {
  const std::array<std::function<void()>, sizeof...(jobs)> all{jobs...};
  parallel_for(all.size(), [&](std::size_t job) { all.at(job)(); });
}

}  // namespace copyscope
