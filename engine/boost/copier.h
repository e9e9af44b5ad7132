#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>

#include "engine/boost/payoff.h"
#include "engine/boost/slots.h"

namespace copyscope::boosting {

/// A copy that could be staged.
struct PageableCopy {
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  bool is_async = false;
  bool is_upload = false;
  CUdeviceptr host = 0;
  CUdeviceptr device = 0;
  Bytes bytes = 0;
  /// Gives a part of the copy, by its offset and size, to the function that the program called.
  std::function<CUresult(Bytes, Bytes)> by_driver;
};

/// Makes each copy with the stager or with the driver, whichever is faster. Any thread may call it. A thread
/// that finds the stager in use goes to the driver: the copy in progress may be waiting for that very thread.
class Copier {
 public:
  CUresult copy(const PageableCopy& copy);
  /// Frees the pinned slots, unless a copy is using them. Returns whether there were any.
  bool give_back();

 private:
  /// What the driver did with asynchronous copies of one size that found their stream busy.
  struct Habit {
    int waits = 0;
    bool has_returned_early = false;
  };
  struct Direction {
    Payoff payoff;
    std::array<Habit, size_classes> habits{};
  };
  struct Gpu {
    std::optional<Slots> slots;
    Direction uploads;
    Direction downloads;
    Bytes bytes_without_slots = 0;
    bool is_unsuitable = false;
  };
  struct Progress {
    Bytes bytes = 0;
    CUresult result = CUDA_SUCCESS;
  };

  /// Leaves to the driver whatever `done` does not cover when it returns or throws.
  void copy_if_it_pays(const PageableCopy& copy, Progress& done);
  bool make_ready(Gpu& gpu, const PageableCopy& copy);
  /// Moves the next part of the copy, and times it.
  void take_step(Gpu& gpu, Payoff& payoff, const PageableCopy& copy, Payoff::Step step, Progress& done);

  std::atomic<bool> is_in_use_ = false;
  std::optional<Stager> stager_;
  std::map<CUcontext, Gpu> gpus_;
};

}  // namespace copyscope::boosting
