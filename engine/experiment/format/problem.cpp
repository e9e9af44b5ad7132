#include "engine/experiment/format/problem.h"

#include <fmt/core.h>

namespace copyscope {

std::string list_problems(std::string_view file, const std::vector<Problem>& problems) {
  std::string text;
  for (const auto& [spot, message] : problems) {
    if (!text.empty()) text += '\n';
    text += spot.line.number > 0 ? fmt::format("{}:{}: {}", file, spot.line.number, message)
                                 : fmt::format("{}: {}", file, message);
  }
  return text;
}

ExperimentError::ExperimentError(std::string_view file, std::vector<Problem> problems)
    : Error(Failure::BadInput, list_problems(file, problems)), problems_(std::move(problems)) {}

}  // namespace copyscope
