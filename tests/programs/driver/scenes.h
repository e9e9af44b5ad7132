// What the program can do. Each scene checks its own bytes and results, and passes without the boost library
// too.
#pragma once

#include "tests/programs/driver/gpu.h"

namespace driver_program {

/// Prints a checksum of all that each thread downloads. `scale` multiplies the sizes of the buffers.
void random_program(std::uint32_t seed, int threads, std::size_t scale);

// These are in copy_scenes.cpp.
void every_copy();
void implicit_order();
void own_stream();
void held_stream();
void busy_stream();
void two_threads();
void large_copies();
void odd_copies();

// These are in memory_scenes.cpp.
void allocation_loop();
void free_waits();
void shared_blocks();
void unseen_free();
void two_contexts();
void many_blocks();
void short_of_memory();
void nearly_full();
void own_threshold();
void threshold_first();
void scratch_loop();
void reset();

// These are in process_scenes.cpp.
void capture();
void forks();
void no_context();
void lookups();
void newer_version();
void reopened_stderr();

}  // namespace driver_program
