#include "engine/app/cli/commands.h"
#include "profiling/base/allocator.h"
#include "profiling/base/interrupts.h"

int main(int argc, char** argv) {
  copyscope::handle_interrupts();
  copyscope::keep_freed_memory();
  return copyscope::dispatch(argc, argv);
}
