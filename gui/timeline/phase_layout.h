// Where each phase and iteration of a program lies in a strip. Pure.
//
// The scale is not even, as CUDA's start-up may take a hundred times as long as the loop. Each phase has a
// least width, the main loop has much of the strip, and all the iterations of a phase are equally wide.
#pragma once

#include "gui/state/selection.h"
#include "profiling/analysis/program_summary.h"

namespace copyscope {

struct PlacedPhase {
  Phase phase;
  double left = 0;
  double width = 0;
  std::size_t first = 0;  ///< Its iterations, if it has any.
  std::size_t count = 0;
};

/// Some neighbouring iterations, drawn as one bar.
struct IterationBar {
  double left = 0;
  double width = 0;
  std::size_t slowest = 0;
  Nanoseconds longest = 0;
  Nanoseconds mean = 0;
  bool is_watched = false;  ///< The recorder gathered evidence in its slowest iteration.
};

class PhaseLayout {
 public:
  /// Reads each iteration once. All else takes no time in proportion to their number.
  PhaseLayout(std::shared_ptr<const ProgramSummary> program, int width);

  const ProgramSummary& program() const { return *program_; }
  int width() const { return width_; }
  const std::vector<PlacedPhase>& phases() const { return phases_; }
  /// Of the phase at that position. There are no more than fit.
  const std::vector<IterationBar>& bars(std::size_t phase) const { return bars_.at(phase); }

  const PlacedPhase& phase_at(double x) const;
  /// Where a bar stands for several, it is the slowest of them, as that one gives the bar its height.
  std::optional<IterationIndex> iteration_at(double x) const;
  double x_of(Nanoseconds time) const;
  Nanoseconds time_at(double x) const;

 private:
  std::shared_ptr<const ProgramSummary> program_;
  int width_;
  std::vector<PlacedPhase> phases_;
  std::vector<std::vector<IterationBar>> bars_;
};

}  // namespace copyscope
