// Usage: driver-program ROUTE STREAMS SCENE, or driver-program ROUTE STREAMS random SEED THREADS SCALE
//
// ROUTE is how it reaches the driver's functions:
//   linked        by being linked to the driver
//   dlsym         with dlsym in the driver
//   global        with dlsym in RTLD_DEFAULT
//   proc-address  with the first version of cuGetProcAddress
//   runtime       with the cuGetProcAddress that cuGetProcAddress gives, as cudaGetDriverEntryPoint does
//   none          it does not load the driver
// STREAMS says what the null stream is: legacy or per-thread.
#include <map>

#include "tests/programs/driver/scenes.h"

int main(int argc, char** argv) {
  using namespace driver_program;
  const std::map<std::string, void (*)()> scenes{{"every-copy", every_copy},
                                                 {"implicit-order", implicit_order},
                                                 {"own-stream", own_stream},
                                                 {"held-stream", held_stream},
                                                 {"busy-stream", busy_stream},
                                                 {"threshold-first", threshold_first},
                                                 {"two-threads", two_threads},
                                                 {"large-copies", large_copies},
                                                 {"odd-copies", odd_copies},
                                                 {"allocation-loop", allocation_loop},
                                                 {"free-waits", free_waits},
                                                 {"shared-blocks", shared_blocks},
                                                 {"unseen-free", unseen_free},
                                                 {"two-contexts", two_contexts},
                                                 {"many-blocks", many_blocks},
                                                 {"short-of-memory", short_of_memory},
                                                 {"nearly-full", nearly_full},
                                                 {"own-threshold", own_threshold},
                                                 {"scratch-loop", scratch_loop},
                                                 {"reset", reset},
                                                 {"capture", capture},
                                                 {"forks", forks},
                                                 {"no-context", no_context},
                                                 {"lookups", lookups},
                                                 {"newer-version", newer_version},
                                                 {"reopened-stderr", reopened_stderr}};
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool is_random = words.size() == 6 && words[2] == "random";
  expect(is_random || (words.size() == 3 && scenes.contains(words[2])));
  has_per_thread_streams = words[1] == "per-thread";
  if (words[0] != "none") find_functions(words[0]);
  if (is_random) {
    random_program(std::stoul(words[3]), std::stoi(words[4]), std::stoul(words[5]));
  } else {
    scenes.at(words[2])();
  }
}
