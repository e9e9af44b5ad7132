#pragma once

#include <csignal>
#include <thread>

namespace copyscope {

/// Starts a thread that is never joined, and that takes none of the program's signals.
template <class Work>
void start_own_thread(Work work) {
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(std::move(work)).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace copyscope
