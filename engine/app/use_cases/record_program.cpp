#include "engine/app/use_cases/record_program.h"

#include <array>
#include <charconv>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/app/process/user_program.h"
#include "engine/app/use_cases/import_trace.h"
#include "engine/app/use_cases/profile_cache.h"
#include "engine/app/use_cases/remote_recording.h"
#include "engine/app/use_cases/run_sweep.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/inject/settings.h"

namespace copyscope {
namespace {

constexpr const char* cuda_injection = "CUDA_INJECTION64_PATH";
constexpr const char* recorder_library = "libcopyscope-inject.so";

std::map<std::string, std::string> recording_variables(const RecordRequest& request,
                                                       const std::filesystem::path& folder) {
  std::filesystem::path library;
  try {
    library = gpu_part(recorder_library);
  } catch (const Error& error) {
    throw Error(error.failure(), fmt::format("Programs cannot be recorded: {}.", error.what()));
  }
  const Nanoseconds from =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count() + request.delay;
  const auto flag = [](bool on) { return on ? "1" : ""; };
  return {{cuda_injection, library},
          {"NVTX_INJECTION64_PATH", library},
          {inject_variable::folder, std::filesystem::absolute(folder)},
          {inject_variable::from, request.delay > 0 ? std::to_string(from) : ""},
          {inject_variable::until, request.duration ? std::to_string(from + *request.duration) : ""},
          {inject_variable::range, request.range},
          {inject_variable::arguments, flag(request.arguments)},
          {inject_variable::stacks, flag(request.stacks)},
          {inject_variable::hash, flag(request.hash)}};
}

/// Such as 4096, -0.5 or 1e-3. A longer row of digits is more likely a key or an account than a size.
bool is_short_number(std::string_view word) {
  constexpr std::size_t longest = 12;
  double number = 0;
  return looks_numeric(word) && word.size() <= longest &&
         std::from_chars(word.begin(), word.end(), number).ptr == word.end();
}

/// A password can be a number too.
bool announces_a_secret(std::string_view option) {
  const std::string name = lower(option);
  return name == "-p" ||
         std::ranges::any_of(std::array{"pass", "pw", "pin", "token", "secret", "key", "auth", "cred", "otp",
                                        "mfa", "2fa", "code", "login", "account"},
                             [&](const char* word) { return name.find(word) != std::string::npos; });
}

struct Survivors {
  int count = 0;
  bool are_recorded = false;  ///< Whether any of them has loaded the recorder.
};

/// The running processes that have inherited a recording's environment.
Survivors find_survivors(const std::filesystem::path& folder) {
  const std::string mark =
      fmt::format("{}={}", inject_variable::folder, std::filesystem::absolute(folder).string());
  const auto has = [](const std::filesystem::path& file, std::string_view text) {
    std::ostringstream content;
    content << std::ifstream(file).rdbuf();
    return content.view().find(text) != std::string_view::npos;
  };
  Survivors found;
  std::error_code ignored;
  for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc", ignored)) {
    if (!looks_numeric(process.filename().string()) || !has(process / "environ", mark)) continue;
    ++found.count;
    found.are_recorded = found.are_recorded || has(process / "maps", recorder_library);
  }
  return found;
}

}  // namespace

std::string name_without_secrets(const std::vector<std::string>& command,
                                 const std::filesystem::path& directory) {
  constexpr std::size_t longest = 60;
  const auto is_file = [&](const std::string& word) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(directory / word, ignored);
  };
  std::string name = std::filesystem::path(command.front()).filename();
  for (std::size_t i = 1; i < command.size(); ++i) {
    // In --size=4096 the value is the argument.
    const std::size_t equals = command[i].find('=');
    const std::string value = command[i].substr(equals + 1);
    std::string option = command[i].substr(0, equals);
    if (equals == std::string::npos) option = i > 1 && !is_file(command[i - 1]) ? command[i - 1] : "";
    std::string kept;
    if (is_file(value)) {
      kept = std::filesystem::path(value).filename();
    } else if (is_short_number(value) && !announces_a_secret(option)) {
      kept = value;
    }
    if (kept.empty()) continue;
    if (name.size() + kept.size() > longest) return printable(name) + " …";
    name += ' ' + kept;
  }
  return printable(name);
}

SpoolFolder::SpoolFolder(const std::string& prefix) : folder_(prefix) {
  folder_.keep();
}

SpoolFolder::~SpoolFolder() {
  ::rmdir(path().c_str());  // This removes it only if it is empty.
}

void SpoolFolder::discard() const {
  std::error_code ignored;
  std::filesystem::remove_all(path(), ignored);
}

std::string SpoolFolder::where_kept() const {
  if (std::error_code error; std::filesystem::is_empty(path(), error) || error) return "";
  return fmt::format("The records are kept in {}, which opens like a session.", path().string());
}

Nanoseconds parse_recording_time(const char* what, const std::string& text) {
  try {
    // Other profilers take seconds here.
    const bool bare = trim(text).find_first_not_of("0123456789.") == std::string_view::npos;
    return parse_as(Dimension::Duration, bare ? text + " s" : text);
  } catch (const Error& error) {
    throw bad_input(fmt::format("{}: {}", what, error.what()));
  }
}

std::unique_ptr<Recording> start_recording(RecordRequest request, std::filesystem::path folder) {
  if (request.command.empty()) throw bad_input("Name a program to record.");
  if (!request.via.command.empty()) return std::make_unique<RemoteRecording>(std::move(request));
  // With a log, the words come from the window or from another machine, so no shell has expanded a ~ in them.
  if (!request.log.empty()) expand_home(request.command, request.directory);
  return std::make_unique<RecordedProgram>(std::move(request), std::move(folder));
}

RecordedProgram::RecordedProgram(RecordRequest request, std::filesystem::path folder)
    : request_(std::move(request)),
      folder_(std::move(folder)),
      started_(timestamp_now()),
      start_(std::chrono::steady_clock::now()) {
  if (std::error_code ignored;
      !request_.directory.empty() && !std::filesystem::is_directory(request_.directory, ignored))
    throw bad_input(fmt::format("There is no folder {}.", in_quotes(request_.directory)));
  request_.name = trim(request_.name).empty() ? name_without_secrets(request_.command, request_.directory)
                                              : printable(trim(request_.name));
  const char* injected = std::getenv(cuda_injection);
  other_profiler_ = std::filesystem::path(injected == nullptr ? "" : injected).filename();
  Variables variables = request_.variables;
  if (other_profiler_.empty()) variables.merge(recording_variables(request_, folder_));
  pid_ = start_user_program({.command = request_.command,
                             .variables = variables,
                             .directory = request_.directory,
                             .log = request_.log,
                             .error_log = request_.error_log});
}

void RecordedProgram::signal(int number) {
  if (!status_) kill(request_.log.empty() ? pid_ : -pid_, number);
  if (number != SIGUSR1 && number != SIGUSR2) stop_waiting();
}

std::optional<int> RecordedProgram::exit_code() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) != 0) {
    status_ = status;
    time_ = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
  }
  if (!status_) return std::nullopt;
  if (!is_over_) {
    // A script may end just after it has started the real program, which then needs a moment to start CUDA.
    constexpr Nanoseconds grace = 3 * second;
    const Survivors survivors = find_survivors(folder_);
    const bool may_start =
        std::chrono::steady_clock::now() - start_ < std::chrono::nanoseconds(time_ + grace);
    survivors_ = survivors.count;
    is_over_ = survivors_ == 0 || !waits_for_survivors_ || !(survivors.are_recorded || may_start);
    is_outlived_ = !is_over_ && !may_start;
    if (!is_over_) return std::nullopt;
  }
  return exit_code_of(*status_);
}

Sweep RecordedProgram::result(const Task& task) const {
  std::string why_empty;
  if (!request_.range.empty()) {
    why_empty = fmt::format(" Does it open an NVTX range called {}?", in_quotes(request_.range));
  } else if (request_.delay > 0 || request_.duration) {
    why_empty = " Its work may lie outside the delay and the duration.";
  }
  Sweep sweep = import_recording(folder_, request_.name, time_, why_empty, task);
  sweep.profile = cached_profile_text(sweep.device.name);
  sweep.started = started_;
  Run& run = sweep.runs.front();
  if (!other_profiler_.empty()) {
    run.diagnostics = {{Severity::Warning, "not-traced",
                        fmt::format("Another profiler holds the program: {} names {}. CUDA serves one at a "
                                    "time, so run without that one.",
                                    cuda_injection, other_profiler_)}};
  }
  if (!request_.range.empty() && run.trace) {
    run.diagnostics.push_back({Severity::Note, "range-only",
                               fmt::format("Only what the range {} issued was recorded, so idle time outside "
                                           "it means nothing. Limit the totals to it.",
                                           in_quotes(request_.range))});
  }
  if (survivors_ > 0) {
    run.diagnostics.push_back(
        {Severity::Warning, "left-running",
         fmt::format("The program left {} running. Any GPU work that comes later is not "
                     "recorded. In a script, end with `wait`.",
                     counted(survivors_, "process", "processes"))});
  }
  if (*status_ != 0) {
    run.diagnostics.insert(
        run.diagnostics.begin(),
        {Severity::Note, "program-failed",
         WIFSIGNALED(*status_)
             ? fmt::format("The program was ended by a signal: {}.", strsignal(WTERMSIG(*status_)))
             : fmt::format("The program exited with code {}.", WEXITSTATUS(*status_))});
  }
  return sweep;
}

}  // namespace copyscope
