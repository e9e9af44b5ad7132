#include "engine/experiment/format/check.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "engine/experiment/format/edits.h"
#include "engine/experiment/format/expand.h"
#include "engine/experiment/format/lifetimes.h"
#include "engine/experiment/format/limits.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

template <class Item>
void check_names(const std::vector<Item>& items, Spot::Part part, std::vector<Problem>& problems) {
  for (int i = 0; i < std::ssize(items); ++i) {
    const std::string& name = items[i].name;
    if (is_valid_name(name)) continue;
    problems.push_back({{part, {i}, "name", items[i].line}, invalid_name_message(name)});
  }
}

void warn_of_idle_sweeps(CheckedExperiment& checked) {
  const std::vector<Parameter>& parameters = checked.experiment.parameters;
  for (int i = 0; i < std::ssize(parameters); ++i) {
    const std::string& name = parameters[i].name;
    if (!std::ranges::find(checked.runs.front().point, name, &Setting::name)->swept ||
        uses_parameter(checked.experiment, name))
      continue;
    checked.warnings.push_back(
        {{Spot::Part::Parameter, {i}, "", parameters[i].line},
         fmt::format(
             "Nothing uses {0}, so sweeping it only repeats the same run. Write ${1} where it belongs.",
             in_quotes(name), name)});
  }
}

/// A run is found again by its name, so sizes that round alike, as 65535 and 65537 do, are written in full.
void name_runs(std::vector<PlannedRun>& runs) {
  std::map<std::string, int> uses;
  for (PlannedRun& run : runs) {
    run.name = point_name(run.point);
    ++uses[run.name];
  }
  for (PlannedRun& run : runs) {
    if (uses[run.name] > 1) run.name = exact_point_name(run.point);
  }
}

std::string format_huge_count(double count) {
  constexpr double most_in_digits = 1e15;
  return count < most_in_digits ? format_count(static_cast<std::int64_t>(count))
                                : fmt::format("{:.1e}", count);
}

/// What is really run must be within the limits of a run, and the whole within those of an extrapolation.
void check_limits(const Experiment& experiment, const Program& program, const Cost& whole,
                  const Shortening& shortening, std::vector<Problem>& problems) {
  const Cost& cost = shortening.longest_part;
  const std::string name = point_name(program.point);
  const auto refuse = [&](const Spot& spot, const std::string& what, const std::string& limit) {
    problems.push_back(
        {spot, fmt::format("{} {}, over the limit of {}.",
                           name.empty() ? "The run" : "The run " + in_quotes(name), what, limit)});
  };
  if (cost.buffer_bytes() > limits::buffer_bytes) {
    const auto largest =
        static_cast<int>(std::ranges::max_element(program.frame.buffers, {}, &PlanBuffer::size) -
                         program.frame.buffers.begin());
    refuse({Spot::Part::Buffer, {largest}, "size", experiment.buffers[largest].line},
           "has " + format_size(cost.buffer_bytes()) + " of buffers", format_size(limits::buffer_bytes));
  } else if (cost.operations > limits::operations_in_run) {
    refuse(whole.busiest, "has " + format_huge_count(whole.operations) + " operations",
           format_count(limits::operations_in_run) + " for a run whose loops cannot be shortened enough");
  } else if (whole.operations > limits::extrapolated_operations) {
    refuse(whole.busiest, "has " + format_huge_count(whole.operations) + " operations",
           format_count(limits::extrapolated_operations));
  } else if (rough_time(whole) > static_cast<double>(limits::extrapolated_time)) {
    refuse(whole.busiest, "would take about " + format_duration(rough_time(whole)), "a year");
  } else if (whole.moved_bytes > limits::moved_bytes) {
    refuse(whole.busiest, "moves " + format_huge_count(whole.moved_bytes) + " bytes",
           format_size(limits::moved_bytes));
  } else if (cost.kernel_time > limits::kernel_time_in_run) {
    refuse(cost.busiest, "has " + format_duration(cost.kernel_time) + " of kernels",
           format_duration(limits::kernel_time_in_run));
  } else if (cost.multiply_adds > limits::multiply_adds_in_run) {
    refuse(cost.busiest, "does " + format_huge_count(cost.multiply_adds) + " multiply-adds",
           format_huge_count(limits::multiply_adds_in_run));
  }
}

}  // namespace

bool is_valid_name(std::string_view name) {
  const auto is_letter = [](unsigned char byte) {
    return std::isalpha(byte) != 0 || byte == '_' || byte >= 0x80;
  };
  return !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, [&](unsigned char byte) {
    return is_letter(byte) || std::isdigit(byte) != 0 || byte == '-';
  });
}

std::string invalid_name_message(std::string_view name) {
  return fmt::format("{} cannot be a name. Use letters, digits, '_' and '-', and start with a letter.",
                     in_quotes(name));
}

CheckedExperiment check_experiment(Experiment experiment) {
  CheckedExperiment checked{std::move(experiment)};
  const Experiment& source = checked.experiment;
  std::vector<Problem>& problems = checked.problems;
  check_names(source.parameters, Spot::Part::Parameter, problems);
  check_names(source.buffers, Spot::Part::Buffer, problems);
  if (source.steps.empty()) problems.push_back({{}, "The experiment has no steps."});

  const bool has_variants = std::ranges::count(source.steps, StepKind::Variant, &Step::kind) > 1;
  std::vector<Problem> refusals;
  double operations = 0;
  for (Point& point : sweep_points(source, problems)) {
    Program program = bind_program(source, point, problems);
    if (!problems.empty()) break;
    if (const std::optional<Problem> problem = check_lifetimes(program)) problems.push_back(*problem);
    const Cost cost = cost_of(program);
    Shortening shortening = shorten(program, cost);
    const std::size_t refused_before = refusals.size();
    check_limits(source, program, cost, shortening, has_variants ? refusals : problems);
    const std::string refusal = refusals.size() > refused_before ? refusals.back().message : "";
    // All the parts together come to about twice the longest.
    if (refusal.empty()) operations += shortening.longest_part.operations * (shortening.cuts.empty() ? 1 : 2);
    if (problems.empty() && operations > limits::operations_in_sweep) {
      problems.push_back(
          {cost.busiest, fmt::format("The sweep has more than the limit of {} operations in all.",
                                     format_count(limits::operations_in_sweep))});
    }
    // The other points would mostly say the same again.
    if (!problems.empty()) break;
    checked.runs.push_back({std::move(program.point), cost, program.frame.environment, std::move(point),
                            std::move(shortening), refusal});
  }
  if (problems.empty() && !refusals.empty() && refusals.size() == checked.runs.size())
    problems.push_back(refusals.front());
  if (problems.empty()) {
    name_runs(checked.runs);
    warn_of_idle_sweeps(checked);
  } else {
    checked.runs.clear();
  }
  return checked;
}

CheckedExperiment require_valid(Experiment experiment, std::string_view file) {
  CheckedExperiment checked = check_experiment(std::move(experiment));
  if (!checked.problems.empty()) throw ExperimentError(file, checked.problems);
  return checked;
}

Program CheckedExperiment::program(std::size_t run) const {
  std::vector<Problem> none_left;
  return bind_program(experiment, runs.at(run).written, none_left);
}

Plan CheckedExperiment::plan(std::size_t run) const {
  if (runs.at(run).cost.operations > limits::operations_in_run)
    throw bad_input(fmt::format("The run has more than the limit of {} operations.",
                                format_count(limits::operations_in_run)));
  return expand(program(run));
}

CheckedExperiment CheckedExperiment::part(std::size_t run, std::size_t part) const {
  return require_valid(part_of(experiment, runs.at(run).written, runs.at(run).shortening, part),
                       "A part of the run");
}

std::string CheckedExperiment::run_name(std::size_t run) const {
  if (const std::string& name = runs.at(run).name; !name.empty()) return name;
  return experiment.name.empty() ? "run" : experiment.name;
}

}  // namespace copyscope
