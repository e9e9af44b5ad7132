#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/cli/window_program.h"
#include "engine/app/report/csv_report.h"
#include "engine/app/report/table_csv.h"
#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/terminal_progress.h"
#include "engine/experiment/code/cuda_code.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string experiment_text(const ExportOptions& options) {
  const Session session = open_file_at_terminal(options.files).session;
  if (session.experiment.empty()) throw bad_input("A trace has no experiment to export.");
  return options.run ? session.sweeps[session.find_run(*options.run).sweep].experiment : session.experiment;
}

std::string code_text(const ExportOptions& options) {
  const Session session = open_file_at_terminal(options.files).session;
  if (session.experiment.empty())
    throw bad_input(
        "A trace has no experiment to write as code. `copyscope try TRACE -o trial.yaml` makes one from it.");
  const std::optional<RunIndex> shown =
      session.first_to_show() ? std::optional(chosen_run(session, options.run)) : std::nullopt;
  const std::string& file = options.files.front();
  const CheckedExperiment checked = require_valid(
      read_experiment(shown ? session.sweeps[shown->sweep].experiment : session.experiment, file), file);
  const std::int64_t number =
      shown ? static_cast<std::int64_t>(run_named(checked, session.run(*shown).name)) + 1
            : options.run.value_or(1);
  if (number < 1 || number > std::ssize(checked.runs))
    throw bad_input(fmt::format("There is no run {}: the experiment has {}.", number,
                                counted(std::ssize(checked.runs), "run")));
  return cuda_code(checked, number - 1).text();
}

bool is_table(std::string_view view) {
  return std::ranges::count(table_view_names, view) > 0;
}

Subject table_subject(const ExportOptions& options) {
  return subject_of({options.range.empty() ? std::nullopt : std::optional(options.range), options.from,
                     options.to, options.rank});
}

Written export_results(const ExportOptions& options, OutputKind kind, const Destination& destination) {
  const Session session = open_results_at_terminal(options.files);
  if (destination.is_an_input())
    throw bad_input(fmt::format("{} is being read, so it is left alone. Name another file.", options.output));
  if (kind == OutputKind::Session)
    return with_progress("Writing", [&](const Task& task) { return destination.save(session, task); });
  const RunIndex run = chosen_run(session, options.run);
  tell_warnings(session.run(run));
  const TerminalProgress progress("Writing");
  if (kind == OutputKind::Table && is_table(options.view)) {
    const Run studied =
        with_structure(session.sweeps[run.sweep], session.run(run),
                       *structure_of(session.run(run), table_subject(options), progress.task()));
    if (!studied.breakdown) throw bad_input("That run has no timeline.");
    return destination.write(
        text_filler([&](std::ostream& out) { write_table_csv(*studied.breakdown, options.view, out); }));
  }
  const bool events =
      options.view == "timeline" || (options.view.empty() && (options.run || session.experiment.empty()));
  return destination.write(text_filler([&](std::ostream& out) {
    if (kind == OutputKind::ChromeTrace) {
      write_chrome_trace(session, run, out, progress.task());
    } else if (events) {
      write_events_csv(session, run, out, progress.task());
    } else {
      write_runs_csv(session, out);
    }
  }));
}

/// The window's program reads the file, and knows what can be drawn of it.
[[noreturn]] void export_picture(const ExportOptions& options) {
  const auto number = [](std::optional<std::int64_t> run) { return run ? std::to_string(*run) : ""; };
  setenv("QT_QPA_PLATFORM", "offscreen", 1);
  if (!std::filesystem::exists("/etc/fonts/fonts.conf"))
    setenv("FONTCONFIG_FILE", sibling_program("fonts.conf").c_str(), 0);
  become_window_program(
      {"--export=" + options.output, "--view=" + options.view, "--run=" + number(options.run),
       "--against=" + options.against, "--figure=" + options.figure, "--size=" + options.size,
       "--scale=" + options.scale, "--theme=" + options.theme, "--tracks=" + options.tracks,
       "--named=" + options.named, "--from=" + options.from, "--to=" + options.to, "--with=" + options.other,
       "--with-run=" + number(options.other_run), "--range=" + options.range, "--without=" + options.without,
       "--rank=" + number(options.rank)},
      options.files);
}

}  // namespace

int export_command(const ExportOptions& options) {
  const std::optional<OutputKind> kind = output_kind_of(options.output);
  if (options.view == "slides" && !kind) export_picture(options);
  if (!kind) {
    throw bad_input(
        fmt::format("Cannot export to {}: its ending must be .png, .svg, .pdf, .html, .csv, .json, .yaml, "
                    ".cu or .copyscope.",
                    options.output));
  }
  if (is_table(options.view) && kind != OutputKind::Table &&
      ((options.view != "ranks" && options.view != "data") || *kind < OutputKind::Png))
    throw bad_input(fmt::format("--view {} is a table, so name a .csv file.", options.view));
  if (*kind >= OutputKind::Png) export_picture(options);
  if (options.rank && options.view != "kernels" && options.view != "ranges" && options.view != "data")
    throw bad_input("--rank limits only a picture, or the tables of --view kernels, ranges and data.");
  if (!options.without.empty()) throw bad_input("--without leaves parts out only of a picture.");
  if (!is_table(options.view) && !(options.range.empty() && options.from.empty() && options.to.empty()))
    throw bad_input(
        "--range, --from and --to limit only a picture, or a table of ranks, collectives, kernels, ranges or "
        "data. For the totals of a part, give them to `copyscope report --json`.");
  if (!options.other.empty()) throw bad_input("--with stacks a second run only in a picture.");

  const Destination destination(options.output, *kind, options.files);
  if (kind == OutputKind::Code) {
    tell(destination.write(text_filler(code_text(options))).notice);
  } else if (kind == OutputKind::Experiment) {
    tell(destination.write(text_filler(experiment_text(options))).notice);
  } else {
    tell(export_results(options, *kind, destination).notice);
  }
  return 0;
}

}  // namespace copyscope
