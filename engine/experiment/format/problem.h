#pragma once

#include "engine/experiment/format/experiment.h"
#include "profiling/base/error.h"

namespace copyscope {

/// The part of an experiment that something is about, so that the composer can show it in place.
struct Spot {
  enum class Part { Whole, Parameter, Buffer, Step, Environment };

  Part part = Part::Whole;
  StepPath path{};  ///< For a parameter or a buffer, just its position.
  std::string field{};
  Line line{};

  bool operator==(const Spot&) const = default;
};

/// A mistake in an experiment.
struct Problem {
  Spot spot;
  std::string message;
};

/// A line "FILE:LINE: cause" for each problem.
std::string list_problems(std::string_view file, const std::vector<Problem>& problems);

/// Bad input whose message lists its problems.
class ExperimentError : public Error {
 public:
  ExperimentError(std::string_view file, std::vector<Problem> problems);
  const std::vector<Problem>& problems() const { return problems_; }

 private:
  std::vector<Problem> problems_;
};

}  // namespace copyscope
