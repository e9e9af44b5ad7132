// Setting an exercise, and judging a run of one.
#pragma once

#include "engine/app/session/session.h"
#include "engine/experiment/format/check.h"

namespace copyscope {

struct ExerciseTerms {
  Nanoseconds target = 0;
  std::string device{};  ///< As for Exercise::device. "sim" and "sim:NAME" are understood too.
  std::string task{};    ///< In place of the experiment's description, if it is given.
  std::string answer{};
};

/// One run of an experiment as an exercise. The other values, variants and buffers are left out, as they
/// would give the answer away. Throws an Error.
Experiment set_exercise(const CheckedExperiment& experiment, std::size_t run, const ExerciseTerms& terms);

/// "Reach 10.0 ms or less on the simulated h200, with the same results."
std::string target_text(const Exercise& exercise);

/// What to run it on, as for `--device`. Throws an Error if it names no device that we have.
std::string device_for(const Exercise& exercise);

/// Says whether `run`, which is of that point of an exercise, meets the target with the same job.
Diagnostic judge_exercise(const CheckedExperiment& experiment, std::size_t point, const Sweep& sweep,
                          const Run& run);

}  // namespace copyscope
