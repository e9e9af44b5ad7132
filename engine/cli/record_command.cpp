#include <csignal>
#include <iostream>

#include <fmt/core.h>

#include "engine/cli/commands.h"
#include "engine/cli/session_target.h"
#include "engine/report/verdict.h"
#include "engine/run/record_program.h"
#include "engine/session/session_file.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// After the program, and never over an earlier recording.
std::string free_session_name(const std::string& program) {
  const std::string stem = std::filesystem::path(program).stem();
  std::string name = stem + std::string(session_ending);
  for (int number = 2; std::filesystem::exists(name); ++number)
    name = fmt::format("{}-{}{}", stem, number, session_ending);
  return name;
}

/// The terminal signals a local program itself. What is sent to us alone is passed on, and we stay to save.
int wait_passing_signals(Recording& program, const sigset_t& signals, bool is_remote) {
  for (;;) {
    if (const std::optional<int> code = program.exit_code()) return *code;
    constexpr timespec patience{0, 50 * millisecond};
    if (siginfo_t signal{}; sigtimedwait(&signals, &signal, &patience) > 0 && signal.si_signo != SIGCHLD &&
                            (is_remote || signal.si_code != SI_KERNEL))
      program.signal(signal.si_signo);
  }
}

void tell_about(const Sweep& sweep, const std::string& output, bool saved) {
  const Run& run = sweep.runs.front();
  std::string text;
  for (const Diagnostic& each : run.diagnostics) text += wrapped("Copyscope: " + each.message);
  std::int64_t copies = 0;
  std::int64_t kernels = 0;
  for (const DeviceTotals& device : run.devices) {
    copies += device.copies;
    kernels += device.kernels;
  }
  if (run.trace) {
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
  std::cerr << printable(text);
}

}  // namespace

int record_command(const RecordOptions& options) {
  if (options.command.empty())
    throw bad_input("Name a program: copyscope record [-o SESSION] -- PROGRAM ARGS");
  RecordRequest request{.command = options.command,
                        .directory = options.folder,
                        .range = options.range,
                        .arguments = options.arguments,
                        .stacks = options.stacks,
                        .hash = options.hash,
                        .via = {options.reach.via},
                        .timeout = worker_options(options.reach).timeout};
  if (!options.delay.empty()) request.delay = parse_recording_time("--delay", options.delay);
  if (!options.duration.empty()) request.duration = parse_recording_time("--duration", options.duration);
  const std::string output =
      options.output.empty() ? free_session_name(options.command.front()) : options.output;
  require_session_target(output);

  // Beside the session, where it can be found and opened if we are killed too.
  TemporaryFolder spools(output + ".recording-");
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD})
    sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const bool is_remote = !options.reach.via.empty();
  const std::unique_ptr<Recording> program = start_recording(request, spools.path());
  const int code = wait_passing_signals(*program, signals, is_remote);
  try {
    const Session session{.sweeps = {program->result({})}};
    const bool worth_saving =
        session.run({}).trace || !std::filesystem::exists(output) || std::filesystem::is_empty(output);
    if (worth_saving) save_session(session, output);
    tell_about(session.sweeps.front(), output, worth_saving);
  } catch (const std::exception& error) {
    if (is_remote) throw;
    spools.keep();
    std::cerr << printable(
        fmt::format("Copyscope: {}\nThe records are kept in {}, which opens like a session.\n", error.what(),
                    spools.path().string()));
    return code == 0 ? static_cast<int>(Failure::RunFailed) : code;
  }
  return code;
}

}  // namespace copyscope
