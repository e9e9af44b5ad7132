// Generated code must do what the Plan does. It runs on a stand-in for CUDA, whose log is compared.
#include <cstdlib>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "engine/app/use_cases/open.h"
#include "engine/experiment/code/cuda_code.h"
#include "tests/code/host_build.h"
#include "tests/code/plan_log.h"
#include "tests/code/random_experiment.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

/// Numbers the objects of each kind in the order in which they appear. Two logs are then equal if they use
/// objects in the same pattern.
std::vector<std::string> renumbered(std::vector<std::string> log) {
  std::unordered_map<std::string, std::size_t> numbers;
  for (std::string& line : log) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t mark = line.find('#'); mark != std::string::npos; mark = line.find('#', done)) {
      const std::size_t start = line.find_last_of(" (", mark) + 1;
      const std::size_t end = std::min(line.size(), line.find_first_of(" +,:", mark));
      const auto entry = numbers.try_emplace(line.substr(start, end - start), numbers.size()).first;
      result.append(line, done, mark + 1 - done).append(std::to_string(entry->second));
      done = end;
    }
    line = result.append(line, done);
  }
  return log;
}

/// Empty if there is none.
std::string first_difference(const std::vector<std::string>& planned, const std::vector<std::string>& done) {
  const auto [wanted, found] = std::ranges::mismatch(planned, done);
  if (wanted == planned.end() && found == done.end()) return "";
  return fmt::format("After   {:.300}\nplanned {:.300}\nbut got {:.300}\n",
                     wanted == planned.begin() ? "the start" : wanted[-1],
                     wanted == planned.end() ? "the end" : *wanted, found == done.end() ? "the end" : *found);
}

/// Checks every run of each.
void expect_code_to_follow_plans(const std::vector<CheckedExperiment>& experiments) {
  std::vector<Listing> programs;
  for (const CheckedExperiment& experiment : experiments) {
    for (std::size_t run = 0; run < experiment.runs.size(); ++run)
      programs.push_back(cuda_code(experiment, run));
  }
  ASSERT_FALSE(programs.empty());
  const std::vector<std::vector<std::string>> logs = run_on_stand_in(programs);
  std::size_t next = 0;
  for (const CheckedExperiment& experiment : experiments) {
    for (std::size_t run = 0; run < experiment.runs.size(); ++run, ++next) {
      const std::string difference =
          first_difference(renumbered(plan_log(experiment.program(run))), renumbered(logs[next]));
      if (difference.empty()) continue;
      const std::string code = programs[next].text();
      ADD_FAILURE() << programs[next].lines[0].text << '\n'
                    << difference << code.substr(code.find("void steps()"));
    }
  }
}

std::uint32_t number_from_environment(const char* name, std::uint32_t otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : std::stoul(value);
}

TEST(CodeAgainstPlan, EveryWay) {
  expect_code_to_follow_plans({experiment_from(file_text(source_file("tests/data/ways.yaml")))});
}

TEST(CodeAgainstPlan, EveryLesson) {
  std::vector<CheckedExperiment> experiments;
  for (const Lesson& lesson : lessons()) experiments.push_back(require_valid(lesson.experiment, lesson.name));
  expect_code_to_follow_plans(experiments);
}

TEST(CodeAgainstPlan, Corners) {
  expect_code_to_follow_plans({experiment_from(file_text(source_file("tests/code/corners.yaml")))});
}

TEST(CodeAgainstPlan, RandomExperiments) {
  const std::uint32_t first = number_from_environment("COPYSCOPE_RANDOM_SEED", 1);
  std::vector<CheckedExperiment> experiments;
  std::set<OpKind> kinds;
  for (std::uint32_t seed = first; seed < first + 100; ++seed) {
    experiments.push_back(experiment_from(fmt::format("name: Seed {}\n{}", seed, random_experiment(seed))));
    for (const Op& op : experiments.back().plan(0).ops) kinds.insert(op.kind);
  }
  EXPECT_EQ(kinds.size(), static_cast<std::size_t>(OpKind::Join) + 1)
      << "Some kind of operation is never drawn";
  expect_code_to_follow_plans(experiments);
}

}  // namespace
}  // namespace copyscope
