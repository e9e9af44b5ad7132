#include "profiling/base/interrupts.h"

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

#include <semaphore.h>
#include <unistd.h>

#include "profiling/base/own_thread.h"

namespace copyscope {
namespace {

struct InterruptState {
  std::mutex mutex;
  std::condition_variable released;
  std::set<std::filesystem::path> temporaries;
  std::stop_source* guard = nullptr;
  int holds = 0;
};

/// It is never destroyed, because a signal can arrive while the program exits.
InterruptState& interrupt_state() {
  static auto* const state = new InterruptState;
  return *state;
}

// A signal handler may do almost nothing, so it only wakes a thread that does the work.
sem_t signal_arrived;
std::atomic<int> arrived_signal = 0;

/// What the signals that we take over did when the program started.
std::map<int, void (*)(int)> inherited_handlers;

void note_signal(int number) {
  arrived_signal = number;
  sem_post(&signal_arrived);
}

void answer_signal(int number) {
  InterruptState& state = interrupt_state();
  std::unique_lock lock(state.mutex);
  if (state.guard != nullptr && (state.guard->request_stop() || number != SIGINT)) return;

  state.released.wait(lock, [&] { return state.holds == 0; });
  for (const std::filesystem::path& path : state.temporaries) {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  // Ending by the signal itself tells a shell that we were interrupted. The lock stays held until then, so no
  // other thread makes a new temporary file.
  std::signal(number, SIG_DFL);
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  _exit(128 + number);  // The first process of a container is not ended by its own signal.
}

}  // namespace

void handle_interrupts() {
  // Past a limit on file sizes, a save must fail and clean up, and not kill us.
  inherited_handlers[SIGXFSZ] = std::signal(SIGXFSZ, SIG_IGN);

  // The thread takes no signals itself, so that `record` can block them and wait for them.
  sem_init(&signal_arrived, 0, 0);
  start_own_thread([] {
    for (;;) {
      if (sem_wait(&signal_arrived) == 0) answer_signal(arrived_signal);
    }
  });

  for (const int number : {SIGINT, SIGTERM, SIGHUP})
    inherited_handlers[number] = std::signal(number, note_signal);
  // Under nohup a closed terminal stays ignored.
  if (inherited_handlers[SIGHUP] == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

void restore_inherited_signals() {
  for (const auto& [number, handler] : inherited_handlers) std::signal(number, handler);
}

std::filesystem::path create_temporary(const std::function<std::filesystem::path()>& create) {
  const std::scoped_lock lock(interrupt_state().mutex);
  return *interrupt_state().temporaries.insert(create()).first;
}

void forget_temporary(const std::filesystem::path& path) {
  const std::scoped_lock lock(interrupt_state().mutex);
  interrupt_state().temporaries.erase(path);
}

InterruptGuard::InterruptGuard() : on_closed_pipe_(std::signal(SIGPIPE, SIG_IGN)) {
  const std::scoped_lock lock(interrupt_state().mutex);
  interrupt_state().guard = &source_;
}

InterruptGuard::~InterruptGuard() {
  std::signal(SIGPIPE, on_closed_pipe_);
  const std::scoped_lock lock(interrupt_state().mutex);
  interrupt_state().guard = nullptr;
}

InterruptsHeld::InterruptsHeld() {
  const std::scoped_lock lock(interrupt_state().mutex);
  ++interrupt_state().holds;
}

InterruptsHeld::~InterruptsHeld() {
  const std::scoped_lock lock(interrupt_state().mutex);
  --interrupt_state().holds;
  interrupt_state().released.notify_all();
}

}  // namespace copyscope
