#include <malloc.h>

#include "engine/app/cli/commands.h"
#include "profiling/base/interrupts.h"

int main(int argc, char** argv) {
  copyscope::handle_interrupts();
  // Reading a trace frees and allocates many large columns, and fresh pages cost a seventh of its time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  return copyscope::dispatch(argc, argv);
}
