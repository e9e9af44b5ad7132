#include <csignal>

#include "engine/cli/commands.h"

int main(int argc, char** argv) {
  // Past a file size limit, a save must fail and clean up, not kill us.
  std::signal(SIGXFSZ, SIG_IGN);
  return copyscope::dispatch(argc, argv);
}
