#include <csignal>
#include <utility>

#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/report/verdict.h"
#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/record_program.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// The terminal signals a local program itself. What is sent to us alone is passed on, and we stay to save.
int wait_passing_signals(Recording& program, const sigset_t& signals, bool is_remote) {
  for (bool has_told = false;;) {
    if (const std::optional<int> code = program.exit_code()) return *code;
    if (program.is_outlived() && !std::exchange(has_told, true))
      tell("Copyscope: waiting for the processes that the program left running. Ctrl-C saves now.");
    constexpr timespec patience{0, 50 * millisecond};
    siginfo_t signal{};
    if (sigtimedwait(&signals, &signal, &patience) <= 0 || signal.si_signo == SIGCHLD) continue;
    if (is_remote || signal.si_code != SI_KERNEL) {
      program.signal(signal.si_signo);
    } else {
      program.stop_waiting();
    }
  }
}

void tell_about(const Sweep& sweep, const Written& written, bool saved, bool in_folder) {
  const std::string output = written.path;
  const Run& run = sweep.runs.front();
  std::string text;
  for (const Diagnostic& each : run.diagnostics) text += wrapped("Copyscope: " + each.message);
  std::int64_t copies = 0;
  std::int64_t kernels = 0;
  for (const DeviceTotals& device : run.devices) {
    copies += device.copies;
    kernels += device.kernels;
  }
  if (run.trace && in_folder) {
    // Hundreds of ranks print to one terminal, and the verdict of one alone would mislead.
    text += fmt::format("Copyscope saved {}. See the job with `copyscope report {}`.\n", output,
                        shell_word(written.path.parent_path().string()));
  } else if (run.trace) {
    text += fmt::format(
        "Copyscope recorded {} and {} in {}. {}\nSee them with `copyscope open {}` or `copyscope report "
        "{}`.\n",
        counted(copies, "copy", "copies"), counted(kernels, "kernel"),
        format_duration(static_cast<double>(run.time()->median)), verdict(run), shell_word(output),
        shell_word(output));
  } else {
    text += saved ? fmt::format("That is noted in {}.\n", output)
                  : fmt::format("{} is left as it was.\n", output);
  }
  tell(text + written.notice);
}

}  // namespace

std::vector<std::string> files_named_in(const std::vector<std::string>& command) {
  std::vector<std::string> inputs;
  for (const std::string& word : command) {
    const std::string value = word.substr(word.find('=') + 1);
    if (std::error_code ignored; std::filesystem::is_regular_file(value, ignored)) inputs.push_back(value);
  }
  return inputs;
}

int record_command(const RecordOptions& options) {
  if (options.command.empty())
    throw bad_input("Name a program: copyscope record [-o SESSION] -- PROGRAM ARGS");
  const WorkerOptions reach = worker_options(options.reach);
  RecordRequest request{.command = options.command,
                        .name = options.name,
                        .directory = options.folder,
                        .range = options.range,
                        .arguments = options.arguments,
                        .stacks = options.stacks,
                        .hash = options.hash,
                        .via = reach.via,
                        .timeout = reach.timeout};
  if (!options.delay.empty()) request.delay = parse_recording_time("--delay", options.delay);
  if (!options.duration.empty()) request.duration = parse_recording_time("--duration", options.duration);
  const Destination destination =
      options.output.empty() ? Destination::named_after(std::filesystem::path(options.command.front()).stem())
                             : Destination::of_recording(options.output, files_named_in(options.command));
  // Beside the session, where it can be found and opened if we are killed too.
  SpoolFolder spools(destination.path().string() + ".recording-");

  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD})
    sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const bool is_remote = !options.reach.via.empty();
  const std::unique_ptr<Recording> program = start_recording(request, spools.path());
  const int code = wait_passing_signals(*program, signals, is_remote);
  try {
    Session session{.sweeps = {program->result({})}};
    const bool worth_saving =
        session.run({}).trace || options.output.empty() || stamp_of(destination.path()) == FileStamp();
    const Written written = worth_saving ? destination.save_results(session) : Written{destination.path()};
    spools.discard();
    const bool in_folder = !options.output.empty() && destination.path() != options.output;
    if (!in_folder) study_runs(session);
    tell_about(session.sweeps.front(), written, worth_saving, in_folder);
  } catch (const std::exception& error) {
    if (is_remote) throw;
    tell(fmt::format("Copyscope: {}\n{}", error.what(), spools.where_kept()));
    return code == 0 ? static_cast<int>(Failure::RunFailed) : code;
  }
  return code;
}

}  // namespace copyscope
