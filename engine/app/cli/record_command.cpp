#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/report/verdict.h"
#include "engine/app/session/trace_run.h"
#include "engine/app/use_cases/record_program.h"
#include "engine/app/use_cases/terminal_progress.h"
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

/// Notices a Ctrl-C that is typed once the program has ended. SIGINT must be blocked. Signals that other
/// programs send, as when a job is cancelled, do not count: they are no reason not to save.
class CtrlCWatch {
 public:
  CtrlCWatch() {
    if (isatty(STDERR_FILENO) != 0)
      watcher_ = std::jthread([this](const std::stop_token& done) { watch(done); });
  }

  std::stop_token token() const { return typed_.get_token(); }

 private:
  void watch(const std::stop_token& done) {
    // Until the progress has been on show for a moment, Ctrl-C is still meant for the program.
    const auto counts_from = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    constexpr timespec patience{0, 20 * millisecond};
    sigset_t interrupt{};
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    for (siginfo_t signal{}; !done.stop_requested();) {
      if (sigtimedwait(&interrupt, &signal, &patience) == SIGINT && signal.si_code == SI_KERNEL &&
          std::chrono::steady_clock::now() > counts_from)
        typed_.request_stop();
    }
  }

  std::stop_source typed_;
  std::jthread watcher_;
};

/// Returns false if it was stopped.
bool study_unless_stopped(Session& session, const std::stop_token& stop) try {
  with_progress("Studying the run", [&](const Task& task) { study_runs(session, {}, task); }, stop);
  return true;
} catch (const Stopped&) {
  return false;
}

/// What the last message says of a recording.
enum class Summary { Verdict, OnlyTheFile, OnlyTheJob };

void tell_about(const Sweep& sweep, const Written& written, bool saved, Summary summary) {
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
  if (run.trace && summary == Summary::OnlyTheJob) {
    // Hundreds of ranks print to one terminal, and the verdict of one alone would mislead.
    text += fmt::format("Copyscope saved {}. See the job with `copyscope report {}`.\n", output,
                        shell_word(written.path.parent_path().string()));
  } else if (run.trace && summary == Summary::OnlyTheFile) {
    text += fmt::format("Copyscope saved {}.\n", output);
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
    const CtrlCWatch ctrl_c;
    Session session{
        .sweeps = {with_progress(
            "Reading the records", [&](const Task& task) { return program->result(task); }, ctrl_c.token())}};
    const bool worth_saving =
        session.run({}).trace || options.output.empty() || stamp_of(destination.path()) == FileStamp();
    Written written{destination.path()};
    if (worth_saving)
      written =
          with_progress("Saving", [&](const Task& task) { return destination.save_results(session, task); });
    spools.discard();
    const bool in_folder = !options.output.empty() && destination.path() != options.output;
    Summary summary = Summary::OnlyTheJob;
    if (!in_folder)
      summary = study_unless_stopped(session, ctrl_c.token()) ? Summary::Verdict : Summary::OnlyTheFile;
    tell_about(session.sweeps.front(), written, worth_saving, summary);
  } catch (const std::exception& error) {
    if (is_remote) throw;
    tell(fmt::format("Copyscope: {}\n{}", error.what(), spools.where_kept()));
    return code == 0 ? static_cast<int>(Failure::RunFailed) : code;
  }
  return code;
}

}  // namespace copyscope
