#pragma once

#include <array>
#include <vector>

#include "profiling/base/units.h"

namespace copyscope::boosting {

/// Below this, waking the threads takes about as long as the driver takes for the whole copy.
constexpr Bytes smallest_staged_copy = 2 * mebibyte;
/// Pinning the slots takes about as long as the driver takes to copy twice this much. A program that has
/// copied less is not likely to win that time back.
constexpr Bytes bytes_that_repay_the_slots = 64 * mebibyte;

/// Copies are judged together with those of a like size: from 2, 4, 8 and 16 MiB on.
constexpr std::size_t size_classes = 4;
std::size_t size_class_of(Bytes bytes);

/// Finds out whether staging is faster than the driver, for one direction on one GPU. It times the program's
/// own copies, which take both ways in turns, so no copy is made only to be measured. A large copy is tried
/// on slices of it. The slower way is tried again now and then, because the machine's load changes.
class Payoff {
 public:
  struct Step {
    bool is_staged = false;
    Bytes bytes = 0;
  };
  /// How to move the next part of a copy. What it leaves is nothing, or at least smallest_staged_copy.
  Step next(Bytes remaining) const;
  void note(Step step, Nanoseconds time);

 private:
  /// With three times, one that was disturbed does not move the median.
  static constexpr int samples = 3;

  struct Way {
    std::array<double, samples> nanoseconds_per_byte{};
    std::int64_t count = 0;

    /// The last three times, or as many as there are, with the shortest first.
    std::vector<double> sorted() const;
  };
  struct SizeClass {
    Way by_driver;
    Way staged;
    /// How long the faster way has been used since the slower one was tried.
    Nanoseconds time_since_trial = 0;
    std::int64_t steps_since_trial = 0;

    /// These are times for a byte. The driver is taken at its best, because a first copy is often slow.
    double drivers_time() const { return by_driver.sorted().front(); }
    double staged_time() const;
    bool is_measured() const;
    bool staging_pays() const;
    bool is_trial_due(Bytes bytes) const;
  };

  std::array<SizeClass, size_classes> classes_{};
};

}  // namespace copyscope::boosting
