// One run against another, for `copyscope compare`, the Compare tab and pictures.
#pragma once

#include "engine/app/report/compared_times.h"
#include "engine/app/session/session.h"

namespace copyscope {

/// A run with the sweep that it came from, which says how and where it was got.
struct RunRef {
  const Sweep* sweep = nullptr;
  const Run* run = nullptr;
};

/// Of B against A.
enum class Outcome { Faster, Slower, TooClose, Invalid };
std::string_view name_of(Outcome outcome);  ///< "too-close"

struct Difference {
  std::string label;
  std::string a;
  std::string b;
  std::string change;
  std::string kernel{};  ///< The whole name, in a row about the kernels of one name.
};

/// The kernels of one name, in A and in B. They are those of a job's average rank and, on the basis of
/// iterations, of one iteration.
struct KernelDifference {
  std::string name;
  std::array<double, 2> counts{};
  std::array<double, 2> times{};
};

struct Comparison {
  Outcome outcome = Outcome::Invalid;
  Basis basis = Basis::Whole;
  std::array<std::optional<Timing>, 2> times{};  ///< Of A and B, on that basis.
  std::array<Nanoseconds, 2> starts{};           ///< The moments of their traces that correspond.
  std::optional<double> change{};                ///< Of the time on that basis: 0.05 if B takes 5% longer.
  std::string brief{};                           ///< "2.1× as fast"
  std::string verdict{};                         ///< A sentence.
  std::vector<std::string> caveats{};
  std::vector<Difference> differences{};    ///< The last are those of the kernels that differ most.
  std::vector<KernelDifference> kernels{};  ///< Of programs. The one whose time differs most comes first.
};

/// B is faster or slower only if the two spreads do not touch. A spread is at least ±0.5%, as the passes of
/// one process say nothing of the next process; it is taken as ±2% where there are too few passes to tell.
/// Simulated runs have none.
Comparison compare_runs(RunRef a, RunRef b);

/// A run's name and time, with whatever else sets it apart from the other.
std::string label_beside(RunRef own, RunRef other);

/// What `copyscope compare` prints for each pair, A first.
using RunPairs = std::vector<std::pair<RunRef, RunRef>>;
std::string comparison_text(const RunPairs& pairs);
std::string comparison_json(const RunPairs& pairs);

/// The run that a session opens on or, if its sweep has one, the run of this name.
RunIndex twin_in(const Session& session, const std::string& name);

/// Runs of one name in the two sessions' last sweeps or, if there are none, the runs that they open on.
RunPairs pair_runs(const Session& a, const Session& b);

}  // namespace copyscope
