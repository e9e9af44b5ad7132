#include "engine/app/process/child_process.h"

// Boost.Process 1.74 uses std::transform without including it.
#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

// Boost 1.86 moved these headers and their names to `v1`, and 1.88 gave the old names to another interface.
#if __has_include(<boost/process/v1/child.hpp>)
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/pipe.hpp>
#include <boost/process/v1/posix.hpp>
#include <boost/process/v1/search_path.hpp>
namespace bp = boost::process::v1;
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/pipe.hpp>
#include <boost/process/posix.hpp>
#include <boost/process/search_path.hpp>
namespace bp = boost::process;
#endif
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include "profiling/base/error.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// Ending a CUDA context can take seconds.
constexpr std::chrono::seconds longest_exit(5);

/// Its ends are closed in every other child, so that ours is the only one that holds them open.
bp::pipe make_private_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  return bp::pipe(ends[0], ends[1]);
}

std::string read_available(int descriptor) {
  std::string bytes(std::size_t{1} << 16U, '\0');
  bytes.resize(std::max<ssize_t>(0, ::read(descriptor, bytes.data(), bytes.size())));
  return bytes;
}

bool ends_within(bp::child& child, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::error_code ignored;
  while (child.running(ignored)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

std::string ending_of(int status, ChildProcess::Role role) {
  if (!WIFSIGNALED(status)) return fmt::format("ended with code {}", WEXITSTATUS(status));
  const int number = WTERMSIG(status);
  if (role == ChildProcess::Role::Launcher)
    return fmt::format("was ended by a signal ({})", strsignal(number));
  if (number == SIGKILL) return "was killed, perhaps for want of memory";
  return fmt::format("crashed ({})", strsignal(number));
}

}  // namespace

std::string find_program(const std::string& name) {
  return bp::search_path(name).string();
}

struct ChildProcess::State {
  bp::pipe input = make_private_pipe();
  bp::pipe output = make_private_pipe();
  bp::pipe errors = make_private_pipe();
  bp::child child;
  std::string unsent;
  std::string last_errors;
  bool errors_open = true;
  Role role = Role::Worker;

  void read_errors() {
    constexpr std::size_t kept = 400;
    const std::string more = read_available(errors.native_source());
    errors_open = !more.empty();
    last_errors += more;
    last_errors.erase(0, last_errors.size() - std::min(kept, last_errors.size()));
  }
};

ChildProcess::ChildProcess(const std::vector<std::string>& command, Role role) {
  // Writing to a child that has died must be an error, not our death.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    state_ = std::make_unique<State>();
    state_->role = role;
    const auto set_signals = [role](auto& /*executor*/) {
      sigset_t blocked{};
      sigemptyset(&blocked);
      sigprocmask(SIG_SETMASK, &blocked, nullptr);
      if (role == Role::Launcher) std::signal(SIGINT, SIG_IGN);
    };
    state_->child =
        bp::child(bp::exe = command.front(), bp::args = std::vector(command.begin() + 1, command.end()),
                  bp::extend::on_exec_setup = set_signals,
                  bp::posix::fd.bind(STDIN_FILENO, state_->input.native_source()),
                  bp::posix::fd.bind(STDOUT_FILENO, state_->output.native_sink()),
                  bp::posix::fd.bind(STDERR_FILENO, state_->errors.native_sink()));
  } catch (const std::system_error& error) {
    throw run_failed(fmt::format("{} could not be started: {}.", command.front(), error.code().message()));
  }
  ::close(state_->input.native_source());
  state_->input.assign_source(-1);
  for (bp::pipe* pipe : {&state_->output, &state_->errors}) {
    ::close(pipe->native_sink());
    pipe->assign_sink(-1);
  }
  fcntl(state_->input.native_sink(), F_SETFL, O_NONBLOCK);
  fcntl(state_->errors.native_source(), F_SETFL, O_NONBLOCK);
}

ChildProcess::~ChildProcess() {
  if (state_->role == Role::Launcher) {
    state_->input.close();
    state_->output.close();
    if (!ends_within(state_->child, std::chrono::seconds(1))) ::kill(state_->child.id(), SIGTERM);
    ends_within(state_->child, std::chrono::seconds(2));
  }
  if (std::error_code ignored; state_->child.running(ignored)) ::kill(state_->child.id(), SIGKILL);
  // Waiting lets the next process have its GPU. One that is stuck in the driver is left behind.
  ends_within(state_->child, longest_exit);
  state_->child.detach();
}

void ChildProcess::send(std::string_view bytes) {
  state_->unsent += bytes;
}

bool ChildProcess::has_sent_all() const {
  return state_->unsent.empty();
}

std::optional<std::string> ChildProcess::read(std::chrono::milliseconds patience) {
  State& state = *state_;
  std::array<pollfd, 3> files{{{state.output.native_source(), POLLIN, 0},
                               {state.errors_open ? state.errors.native_source() : -1, POLLIN, 0},
                               {state.unsent.empty() ? -1 : state.input.native_sink(), POLLOUT, 0}}};
  if (poll(files.data(), files.size(), static_cast<int>(patience.count())) <= 0) return "";
  if (files[2].revents != 0) {
    const ssize_t written = ::write(files[2].fd, state.unsent.data(), state.unsent.size());
    if (written >= 0 || errno == EPIPE) state.unsent.erase(0, written < 0 ? std::string::npos : written);
  }
  if (files[1].revents != 0) state.read_errors();
  if (files[0].revents == 0) return "";
  std::string bytes = read_available(files[0].fd);
  return bytes.empty() ? std::nullopt : std::optional(std::move(bytes));
}

std::string_view ChildProcess::last_errors() const {
  return trim(state_->last_errors);
}

std::string ChildProcess::finish() {
  std::string how = "closed its output";
  if (ends_within(state_->child, longest_exit))
    how = ending_of(state_->child.native_exit_code(), state_->role);
  // A process that it has left behind could write for ever.
  constexpr int most_reads = 4;
  for (int piece = 0; piece < most_reads && state_->errors_open; ++piece) state_->read_errors();
  const std::string_view said = last_errors();
  return said.empty() ? how : fmt::format("{}, saying: {}", how, said);
}

}  // namespace copyscope
