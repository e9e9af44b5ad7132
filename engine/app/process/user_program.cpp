#include "engine/app/process/user_program.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profiling/base/error.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// Runs between fork and exec, and so must not allocate. If it returns false, `errno` says why.
bool prepare_child(const UserProgram& program) {
  const auto open_as = [](int descriptor, const char* path, int flags) {
    const int opened = open(path, flags, S_IRUSR | S_IWUSR);
    return opened == descriptor || (opened >= 0 && dup2(opened, descriptor) >= 0 && close(opened) == 0);
  };
  // We ignore and block signals that the program must get as usual.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  if (!program.log.empty()) {
    std::signal(SIGINT, SIG_DFL);
    constexpr int append = O_WRONLY | O_CREAT | O_APPEND;
    const auto& error_log = program.error_log.empty() ? program.log : program.error_log;
    if (setsid() < 0 || !open_as(STDIN_FILENO, "/dev/null", O_RDONLY) ||
        !open_as(STDOUT_FILENO, program.log.c_str(), append) ||
        !open_as(STDERR_FILENO, error_log.c_str(), append))
      return false;
  }
  sigset_t none{};
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  return program.directory.empty() || chdir(program.directory.c_str()) == 0;
}

Error could_not_start(const UserProgram& program, int error) {
  const std::string& name = program.command.front();
  std::error_code ignored;
  const bool is_here = error == ENOENT && name.find('/') == std::string::npos &&
                       is_regular_file(std::filesystem::path(program.directory) / name, ignored);
  return bad_input(fmt::format("{} could not be started: {}.{}", in_quotes(name), std::strerror(error),
                               is_here ? " For a program in this folder, write ./" + name : ""));
}

}  // namespace

void expand_home(std::vector<std::string>& command, std::string& directory) {
  const auto expand = [home = std::getenv("HOME")](std::string& word) {
    if (home != nullptr && (word == "~" || word.starts_with("~/"))) word.replace(0, 1, home);
  };
  expand(directory);
  std::ranges::for_each(command, expand);
}

pid_t start_user_program(const UserProgram& program) {
  std::vector<std::string> environment;
  for (char** each = environ; *each != nullptr; ++each) {
    if (!program.variables.contains(std::string(*each, std::strcspn(*each, "="))))
      environment.emplace_back(*each);
  }
  for (const auto& [name, value] : program.variables)
    environment.push_back(fmt::format("{}={}", name, value));
  std::vector<std::string> command = program.command;
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> variables = pointers_to(environment);
  // The child writes its error to this pipe, which otherwise closes as the program starts.
  std::array<int, 2> errors{};
  if (pipe2(errors.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  // posix_spawn would be shorter, but before glibc 2.29 it cannot start a program in another folder.
  const pid_t pid = fork();
  if (pid == 0) {
    if (prepare_child(program)) execvpe(arguments.front(), arguments.data(), variables.data());
    const int error = errno;
    _exit(write(errors[1], &error, sizeof error) > 0 ? 127 : 126);
  }
  int error = pid < 0 ? errno : 0;
  close(errors[1]);
  TEMP_FAILURE_RETRY(read(errors[0], &error, sizeof error));
  close(errors[0]);
  if (error == 0) return pid;
  if (pid > 0) waitpid(pid, nullptr, 0);
  throw could_not_start(program, error);
}

void become_user_program(std::vector<std::string> command, const Variables& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  restore_inherited_signals();
  const std::vector<char*> arguments = pointers_to(command);
  execvp(arguments.front(), arguments.data());
  const int error = errno;
  throw could_not_start({.command = command}, error);
}

int exit_code_of(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace copyscope
