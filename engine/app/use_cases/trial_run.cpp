#include "engine/app/use_cases/trial_run.h"

#include <csignal>
#include <fstream>
#include <thread>

#include <fmt/core.h>
#include <sys/wait.h>

#include "engine/app/process/user_program.h"
#include "engine/app/use_cases/boost_variables.h"
#include "engine/app/use_cases/record_program.h"
#include "engine/boost/trial_record.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

using boosting::TrialRecord;

/// The times come from inside the program, so this only delays the next run.
constexpr std::chrono::milliseconds between_looks_at_program(5);

/// Waits until `exit_code()` has a value. If the user stops us, the program is asked to end, and then made
/// to.
template <class ExitCode, class Signal>
int wait_for_exit(const ExitCode& exit_code, const Signal& signal, const std::stop_token& stop) {
  // This is enough for a program to close its files.
  constexpr std::chrono::seconds time_to_end(2);
  std::optional<std::chrono::steady_clock::time_point> asked;
  for (;; std::this_thread::sleep_for(between_looks_at_program)) {
    const std::optional<int> code = exit_code();
    if (code && stop.stop_requested()) throw Stopped();
    if (code) return *code;
    if (!stop.stop_requested()) continue;
    if (!asked) {
      signal(SIGTERM);
      asked = std::chrono::steady_clock::now();
    } else if (std::chrono::steady_clock::now() - *asked > time_to_end) {
      signal(SIGKILL);
      throw Stopped();
    }
  }
}

/// A sentence with the end of the program's output, or nothing.
std::string last_words_in(const std::filesystem::path& log) {
  constexpr std::streamoff most = 400;
  std::ifstream file(log, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - most));
  const std::string end(std::istreambuf_iterator<char>(file), {});
  return trim(end).empty() ? "" : fmt::format(" Its output ended with:\n{}", trim(end));
}

std::optional<Nanoseconds> median_iteration(const TrialRecord& record, const TrialPlan& plan) {
  // With another number of launches, the marks may not be at the starts of iterations.
  if (record.launches != plan.launches || record.mark_count < 2) return std::nullopt;
  std::vector<Nanoseconds> times;
  for (std::size_t i = 1; i < std::min(record.mark_count, TrialRecord::most_marks); ++i) {
    // A host that does not wait runs ahead of the GPU, and its clock then shows only the time of its calls.
    if (record.marks.at(i).waits_before == record.marks.at(i - 1).waits_before) return std::nullopt;
    times.push_back(record.marks.at(i).time - record.marks.at(i - 1).time);
  }
  return summarize(times).median;
}

}  // namespace

Sweep record_for_trials(const std::vector<std::string>& command, const std::stop_token& stop) {
  const TemporaryFolder folder;
  const std::filesystem::path log = folder.path() / "output";
  std::filesystem::create_directory(folder.path() / "spools");
  const std::unique_ptr<Recording> program =
      start_recording({.command = command, .log = log}, folder.path() / "spools");
  const int code =
      wait_for_exit([&] { return program->exit_code(); }, [&](int number) { program->signal(number); }, stop);
  if (code != 0)
    throw run_failed(
        fmt::format("The program exited with code {}, so nothing was tried.{}", code, last_words_in(log)));
  Sweep sweep = program->result({});
  const Run& run = sweep.runs.front();
  if (!run.trace) {
    throw run_failed("Nothing was tried. " + (run.diagnostics.empty() ? "No GPU work was recorded."
                                                                      : run.diagnostics.front().message));
  }
  return sweep;
}

TrialRun run_for_trial(const std::vector<std::string>& command, const TrialPlan& plan,
                       const BoostSetting& setting, TrialPurpose purpose, const std::stop_token& stop) {
  const auto record = std::make_unique<TrialRecord>();
  record->hashes_downloads = purpose == TrialPurpose::Hashing;
  record->drops_wait_of_free = setting.drops_wait_of_free;
  record->mark_count = std::min(plan.launches_before_iterations.size(), TrialRecord::most_marks);
  for (std::size_t i = 0; i < record->mark_count; ++i)
    record->marks.at(i).launches_before = plan.launches_before_iterations[i];
  const TemporaryFolder folder;
  const std::filesystem::path path = std::filesystem::absolute(folder.path() / "trial");
  char* const record_bytes = reinterpret_cast<char*>(record.get());
  if (!std::ofstream(path).write(record_bytes, sizeof *record).flush())
    throw run_failed(fmt::format("{} could not be written.", path.string()));

  std::map<std::string, std::string> variables = boost_variables();
  variables[boosting::trial_variable] = path;
  std::string& without = variables["COPYSCOPE_BOOST_WITHOUT"];
  for (const std::string& fix : safe_boost_setting().fixes) {
    if (!setting.fixes.contains(fix)) without += fix + ',';
  }
  const pid_t process = start_user_program({.command = command, .variables = variables, .log = "/dev/null"});
  const auto exit_code = [process]() -> std::optional<int> {
    int status = 0;
    if (waitpid(process, &status, WNOHANG) == 0) return std::nullopt;
    return exit_code_of(status);
  };
  TrialRun run{.exit_code =
                   wait_for_exit(exit_code, [process](int number) { kill(-process, number); }, stop)};

  if (!std::ifstream(path).read(record_bytes, sizeof *record))
    throw run_failed(fmt::format("{} could not be read back.", path.string()));
  if (record->first_return != 0) run.time = record->last_return - record->first_return;
  run.iteration = median_iteration(*record, plan);
  run.download_hash = record->download_hash;
  run.downloaded_bytes = record->downloaded_bytes;
  return run;
}

}  // namespace copyscope
