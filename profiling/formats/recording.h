#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

struct RecordedProcesses {
  std::vector<Trace> traces;  ///< One for each spool.
  int started = 0;            ///< How many of them started CUDA.
};

/// Reads the spools that a recorded program's processes left, up to their last whole blocks, and says what
/// went wrong with any of them.
RecordedProcesses read_recording(const std::vector<std::filesystem::path>& spools, ImportFacts& import,
                                 const Task& task = {});

/// Takes the trace of all processes. Cuts out the time in which the recorder held the program, and says so.
Trace without_recorders_pauses(Trace joined, ImportFacts& import);

}  // namespace copyscope
