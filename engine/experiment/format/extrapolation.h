// A run that is too long to expand or to wait for is answered from parts of it, in which its long loops have
// few rounds.
//
// Its time is taken to be linear in the rounds of each such loop. So each is run at two lengths, in every
// combination, and what is done only once, or once in each round of an outer loop, keeps its true weight.
#pragma once

#include "engine/experiment/format/cost.h"

namespace copyscope {

/// Loops of one kind, depth and length, which are shortened together.
struct LoopCut {
  std::vector<StepPath> loops{};
  bool is_of_chunks = false;
  double rounds = 0;  ///< A short last chunk counts as its share of one.
  std::int64_t shorter = 0;
  std::int64_t longer = 0;
};

/// About how long a pass takes on an ordinary GPU, in nanoseconds. It only tells a second from an hour.
double rough_time(const Cost& cost);

struct Shortening {
  std::vector<LoopCut> cuts{};  ///< Empty if the run is short enough, or has no loop that can be cut.
  Cost longest_part{};

  std::size_t parts() const { return std::size_t{1} << cuts.size(); }
  /// What a figure of one part counts for in the whole. Bit i of `part` is set where cut i has its longer
  /// length.
  double weight(std::size_t part) const;
};

Shortening shorten(Program program, const Cost& whole);

/// An experiment of one run, which is that part of the run at `point`.
Experiment part_of(Experiment experiment, const Point& point, const Shortening& shortening, std::size_t part);

/// "4 of 10,000 rounds and 16,384 of 1,333,334 chunks", of the longest part.
std::string describe_cuts(const Shortening& shortening);

}  // namespace copyscope
