// Threads of ours must not take the signals that are meant for a program's own.
#pragma once

#include <csignal>
#include <initializer_list>
#include <thread>

#include <pthread.h>

namespace copyscope {

/// Threads that are started while this exists take no signals but those of `allowed`.
class SignalsBlocked {
 public:
  explicit SignalsBlocked(std::initializer_list<int> allowed = {}) {
    sigset_t blocked{};
    sigfillset(&blocked);
    for (const int number : allowed) sigdelset(&blocked, number);
    pthread_sigmask(SIG_SETMASK, &blocked, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_{};
};

/// Starts a thread that is never joined, and that takes no signals.
template <class Work>
void start_own_thread(Work work) {
  const SignalsBlocked blocked;
  std::thread(std::move(work)).detach();
}

}  // namespace copyscope
