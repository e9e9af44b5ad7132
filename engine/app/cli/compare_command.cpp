#include <iostream>

#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/report/comparison.h"
#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/terminal_progress.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

double parse_tolerance(std::string_view text) {
  const std::string_view number = trim(text);
  // Without the sign, 0.05 could be either of two things.
  if (!number.ends_with('%') && number != "0")
    throw bad_input(fmt::format("--fail-if-slower takes a percentage such as 5%, not {}.", in_quotes(text)));
  const double percent = parse_number(trim(number.substr(0, number.find('%'))));
  if (percent < 0) throw bad_input("--fail-if-slower cannot be negative.");
  return percent / 100;
}

Session open_limited(const std::string& file, const Subject& subject) {
  Session session = open_results_at_terminal({file});
  try {
    with_progress("Studying the runs", [&](const Task& task) { study_runs(session, subject, task); });
  } catch (const Error& error) {
    throw bad_input(fmt::format("{}: {}", file, error.what()));
  }
  return session;
}

RunRef numbered_run(const Session& session, std::optional<std::int64_t> number) {
  const RunIndex index = chosen_run(session, number);
  return {&session.sweeps[index.sweep], &session.run(index)};
}

}  // namespace

int compare_command(const CompareOptions& options) {
  const double tolerance = options.fail_if_slower ? parse_tolerance(*options.fail_if_slower) : 0;
  if (options.b.empty() && !(options.run_a && options.run_b))
    throw bad_input("Name a second file or, for two runs of this one, give --run-a N and --run-b N.");
  const Subject subject = subject_of(options.subject);
  const Session a = open_limited(options.a, subject);
  const Session b = options.b.empty() ? a : open_limited(options.b, subject);
  const RunPairs pairs = options.run_a || options.run_b
                             ? RunPairs{{numbered_run(a, options.run_a), numbered_run(b, options.run_b)}}
                             : pair_runs(a, b);
  std::cout << (options.json ? comparison_json(pairs) : comparison_text(pairs)) << std::flush;
  if (!options.fail_if_slower) return 0;
  for (const auto& [before, after] : pairs) {
    const Comparison each = compare_runs(before, after);
    // A variant that is wrong on purpose in both is no news.
    if (each.outcome == Outcome::Invalid &&
        (after.run->failed() || before.run->sound() || before.run->failed()))
      throw run_failed(after.run->name + ": " + each.verdict);
    if (each.outcome == Outcome::Slower && each.change > tolerance)
      throw run_failed(
          fmt::format("{} is slower by more than {:g}%: {}.", after.run->name, 100 * tolerance, each.brief));
  }
  return 0;
}

}  // namespace copyscope
