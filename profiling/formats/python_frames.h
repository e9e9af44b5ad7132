// The Python frames of a PyTorch trace that was taken with `with_stack=True`, as the sites of its CUDA calls.
#pragma once

#include <map>
#include <string>

#include "profiling/base/intervals.h"
#include "profiling/trace/event.h"

namespace copyscope {

/// Whether a frame such as "train.py(31): step" is of neither PyTorch nor Python's own plumbing.
bool is_users_frame(std::string_view frame);
/// "train.py:31 in step". The line is the one that PyTorch gives, which is mostly where the function begins.
std::string frame_as_site(std::string_view frame);

/// Takes frames and calls in any order.
class PythonFrames {
 public:
  void add_frame(std::uint32_t thread, Interval time, NameId site) {
    threads_[thread].frames.push_back({time, site});
  }
  void add_call(std::uint32_t thread, Nanoseconds start, std::uint32_t correlation) {
    threads_[thread].calls.emplace_back(start, correlation);
  }

  /// For each call that was made within a frame, its correlation id and the innermost one.
  std::vector<std::pair<std::uint32_t, NameId>> sites();

 private:
  struct Frame {
    Interval time;
    NameId site = 0;
  };
  struct Thread {
    std::vector<Frame> frames;
    std::vector<std::pair<Nanoseconds, std::uint32_t>> calls;
  };

  std::map<std::uint32_t, Thread> threads_;
};

}  // namespace copyscope
