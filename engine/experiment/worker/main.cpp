// copyscope-worker: the only process that uses the GPU. It speaks ../protocol/messages.h on stdin and stdout.
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <thread>

#include <poll.h>
#include <unistd.h>

#include "engine/experiment/worker/worker.h"

namespace {

/// A worker whose parent is gone must not hold the GPU until its pass is over.
void end_with_parent(int spool) {
  std::thread([spool] {
    pollfd output{.fd = spool, .events = 0, .revents = 0};
    while (poll(&output, 1, -1) <= 0) {
    }
    _exit(EXIT_FAILURE);
  }).detach();
}

}  // namespace

int main(int argc, char** argv) {
  using namespace copyscope;
  if (isatty(STDOUT_FILENO) != 0) {
    std::cerr << "copyscope-worker is started by copyscope. Try: copyscope --help\n";
    return static_cast<int>(Failure::BadInput);
  }
  // Ctrl-C reaches every process of the terminal. The parent decides what it means.
  std::signal(SIGINT, SIG_IGN);
  // Loading a kernel at its first launch would stall a pass.
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  // Nothing that a library prints may land in the spool.
  const int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  end_with_parent(output);

  bool traced = false;
  for (char* argument : std::span(argv, argc).subspan(1)) {
    if (std::string_view(argument) == trace_argument) traced = true;
    if (std::string_view(argument).starts_with("CUDA_")) putenv(argument);
  }

  int status = EXIT_SUCCESS;
  SpoolWriter spool(output);
  try {
    Worker worker(spool, traced);
    for (std::string line; std::getline(std::cin, line) && worker.serve(decode_request(line));) {
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    status = EXIT_FAILURE;
  }
  // CUPTI's threads still refer to the spool.
  _exit(status);
}
