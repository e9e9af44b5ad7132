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

/// The file that the library shares with us during one run, and the variables that set the library up.
class TrialFile {
 public:
  TrialFile(const TrialPlan& plan, const BoostSetting& setting, TrialPurpose purpose) {
    record_->hashes_downloads = purpose == TrialPurpose::Hashing;
    record_->drops_wait_of_free = setting.drops_wait_of_free;
    record_->mark_count = std::min(plan.launches_before_iterations.size(), TrialRecord::most_marks);
    for (std::size_t i = 0; i < record_->mark_count; ++i)
      record_->marks.at(i).launches_before = plan.launches_before_iterations[i];
    if (!std::ofstream(path_).write(record_bytes(), sizeof *record_).flush())
      throw run_failed(fmt::format("{} could not be written.", path_.string()));

    variables_[boosting::trial_variable] = path_;
    std::string& without = variables_["COPYSCOPE_BOOST_WITHOUT"];
    for (const std::string& fix : safe_boost_setting().fixes) {
      if (!setting.fixes.contains(fix)) without += fix + ',';
    }
  }

  const Variables& variables() const { return variables_; }

  const TrialRecord& read_back() {
    if (!std::ifstream(path_).read(record_bytes(), sizeof *record_))
      throw run_failed(fmt::format("{} could not be read back.", path_.string()));
    return *record_;
  }

 private:
  char* record_bytes() { return reinterpret_cast<char*>(record_.get()); }

  Variables variables_ = boost_variables();
  TemporaryFolder folder_;
  std::filesystem::path path_ = std::filesystem::absolute(folder_.path() / "trial");
  std::unique_ptr<TrialRecord> record_ = std::make_unique<TrialRecord>();
};

}  // namespace

Sweep record_for_trials(const TrialProgram& program, const std::optional<BoostSetting>& setting,
                        const std::stop_token& stop) {
  // This is made even if it is not used, so that the program is not run at all if the library is missing.
  const TrialFile file({}, setting.value_or(BoostSetting()), TrialPurpose::Timing);
  const TemporaryFolder folder;
  const std::filesystem::path log = folder.path() / "output";
  std::filesystem::create_directory(folder.path() / "spools");
  const std::unique_ptr<Recording> recording =
      start_recording({.command = program.command,
                       .directory = program.directory,
                       .log = log,
                       .variables = setting ? file.variables() : Variables()},
                      folder.path() / "spools");
  const int code = wait_for_exit([&] { return recording->exit_code(); },
                                 [&](int number) { recording->signal(number); }, stop);
  if (code != 0)
    throw run_failed(fmt::format("The program exited with code {}{}.{}", code,
                                 setting ? "" : ", so nothing was tried", last_words_in(log)));
  Sweep sweep = recording->result({});
  const Run& run = sweep.runs.front();
  if (!run.trace) {
    throw run_failed((setting ? "" : "Nothing was tried. ") + (run.diagnostics.empty()
                                                                   ? "No GPU work was recorded."
                                                                   : run.diagnostics.front().message));
  }
  return sweep;
}

TrialRun run_for_trial(const TrialProgram& program, const TrialPlan& plan, const BoostSetting& setting,
                       TrialPurpose purpose, const std::stop_token& stop) {
  TrialFile file(plan, setting, purpose);
  UserProgram started{.command = program.command,
                      .variables = file.variables(),
                      .directory = program.directory,
                      .log = "/dev/null"};
  expand_home(started.command, started.directory);
  const pid_t process = start_user_program(started);
  const auto exit_code = [process]() -> std::optional<int> {
    int status = 0;
    if (waitpid(process, &status, WNOHANG) == 0) return std::nullopt;
    return exit_code_of(status);
  };
  TrialRun run{.exit_code =
                   wait_for_exit(exit_code, [process](int number) { kill(-process, number); }, stop)};

  const TrialRecord& record = file.read_back();
  if (record.first_return != 0) run.time = record.last_return - record.first_return;
  run.iteration = median_iteration(record, plan);
  run.download_hash = record.download_hash;
  run.downloaded_bytes = record.downloaded_bytes;
  return run;
}

}  // namespace copyscope
