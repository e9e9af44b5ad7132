#pragma once

#include <cstddef>
#include <functional>

namespace copyscope {

/// Calls `work(i)` for each i below `count`, on all cores, and returns when all are done. The first exception
/// ends the work early and is thrown again here.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace copyscope
