#include "engine/app/cli/commands.h"
#include "profiling/base/interrupts.h"

int main(int argc, char** argv) {
  copyscope::handle_interrupts();
  return copyscope::dispatch(argc, argv);
}
