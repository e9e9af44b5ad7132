#include <iostream>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/report/explanation.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/json_report.h"
#include "engine/app/report/text_report.h"
#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/terminal_progress.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/parallel.h"
#include "profiling/base/text.h"
#include "profiling/structure/ranges.h"

namespace copyscope {

Subject subject_of(const SubjectOptions& options) {
  if (options.range && trim(*options.range).empty()) throw bad_input("--range needs the name of a range.");
  Subject subject{.range = options.range.value_or(""), .rank = options.rank};
  if (options.from.empty() && options.to.empty()) return subject;
  const auto moment = [](const std::string& text, Nanoseconds otherwise) {
    if (text.empty()) return otherwise;
    return trim(text) == "0" ? 0 : parse_as(Dimension::Duration, text);
  };
  subject.stretch = {moment(options.from, 0), moment(options.to, end_of_any_run)};
  if (subject.stretch->length() <= 0) throw bad_input("--to must be later than --from.");
  return subject;
}

AdviceOptions advice_options(const ReportOptions& options) {
  return {subject_of(options.subject),
          options.profile.empty() ? std::nullopt : std::optional(load_profile(options.profile))};
}

RunIndex chosen_run(const Session& session, std::optional<std::int64_t> number) {
  return number ? session.find_run(*number) : *session.first_to_show();
}

void tell_warnings(const Run& run) {
  for (const Diagnostic& each : run.diagnostics) {
    if (each.severity == Severity::Warning) tell(wrapped(printable("Warning: " + each.message)));
  }
}

int report_command(const ReportOptions& options) {
  const AdviceOptions wanted = advice_options(options);
  Session session = open_results_at_terminal(options.files);
  if (options.reveal) {
    for (Sweep& sweep : session.sweeps) std::ranges::transform(sweep.runs, sweep.runs.begin(), without_mark);
  }
  std::optional<RunIndex> only;
  if (options.run) only = session.find_run(*options.run);
  const bool one_run = session.sweeps.size() == 1 && session.sweeps.front().planned_runs == 1;
  if (!only && (one_run || wanted.subject != Subject())) only = session.first_to_show();
  if (!only) {
    constexpr const char* findings_hint = "\nFor one run's totals and findings, add --run N.\n";
    std::cout << with_progress("Studying the runs", [&](const Task& task) {
      if (options.json) return json_report(session, advise_all(session, wanted, task));
      study_runs(session, {}, task);
      return text_report(session) + findings_hint;
    });
    return 0;
  }
  Sweep& sweep = session.sweeps[only->sweep];
  Run& run = sweep.runs[only->run];
  std::shared_ptr<const Structure> structure;
  const bool has_findings = run.trace && run.mark() == nullptr;
  Run studied;
  AdviceByRun advice;
  std::vector<CallSite> ranked;
  with_progress("Studying the run", [&](const Task& task) {
    structure = structure_of(run, wanted.subject, task.part(0, 0.5));
    in_parallel([&] { studied = with_structure(sweep, run, *structure, nullptr, task.part(0.5, 1)); },
                [&] {
                  if (has_findings) advice[&run] = advise(sweep, run, structure, wanted.profile).advice();
                },
                [&] { ranked = rank_call_sites(*structure); });
  });
  run = std::move(studied);
  if (options.json) {
    std::cout << json_report(session, advice, only, &ranked);
  } else if (job_of(run) != nullptr && !wanted.subject.rank) {
    std::cout << job_text_report(session, *only, advice[&run]);
  } else {
    std::cout << text_report(session, *only, structure.get()) << call_site_report(ranked)
              << (run.breakdown && wanted.subject.is_whole() ? range_report(run.breakdown->ranges) : "")
              << (has_findings ? advice_report(advice[&run]) : "");
    if (options.reveal && !session.experiment.empty())
      std::cout << '\n'
                << printable(
                       wrapped(explanation_of(read_experiment(session.experiment, "The experiment"), sweep)));
  }
  return 0;
}

}  // namespace copyscope
