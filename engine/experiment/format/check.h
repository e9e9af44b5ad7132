#pragma once

#include "engine/experiment/format/cost.h"
#include "engine/experiment/format/extrapolation.h"

namespace copyscope {

/// One run of a sweep.
struct PlannedRun {
  Point point;
  Cost cost;
  Variables environment;
  Point written;            ///< The point before its values took the form of their use.
  Shortening shortening{};  ///< If it has cuts, only parts of the run are run. `cost` is of the whole.
  /// The limit that it passes, if it is a variant that cannot be run while others can.
  std::string refusal{};
  std::string name{};  ///< Empty if nothing is swept. No two runs have the same.
};

/// An experiment with its mistakes or, if it has none, its runs.
struct CheckedExperiment {
  Experiment experiment;
  std::vector<Problem> problems{};
  std::vector<Problem> warnings{};  ///< It runs, but probably not as it was meant.
  std::vector<PlannedRun> runs{};

  Program program(std::size_t run) const;
  /// Throws an Error if the run is past the limit of operations, as one that is shortened or refused may be.
  Plan plan(std::size_t run) const;
  /// One of the parts of a run that is shortened, as an experiment of one run.
  CheckedExperiment part(std::size_t run, std::size_t part) const;
  /// "chunk 4 MiB, streams 4", or the experiment's name if nothing is swept.
  std::string run_name(std::size_t run) const;
};

/// Checks every point against the schema and the limits. Nothing is expanded or allocated.
CheckedExperiment check_experiment(Experiment experiment);

/// As check_experiment, but throws an ExperimentError that names `file` if there are mistakes.
CheckedExperiment require_valid(Experiment experiment, std::string_view file);

/// Whether a parameter or a buffer may be called this.
bool is_valid_name(std::string_view name);
std::string invalid_name_message(std::string_view name);

}  // namespace copyscope
