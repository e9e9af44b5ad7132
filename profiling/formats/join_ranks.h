// The traces of a job's ranks as one trace.
#pragma once

#include "profiling/formats/imported.h"

namespace copyscope {

struct RankTrace {
  std::string file{};  ///< Its name, with no folders. It is empty for a process of a recording.
  Trace trace{};
  FileNotes notes{};
};

/// On one clock, and with one number for each physical GPU. It warns of files that seem not to be the ranks
/// of one job. Throws an Error past a limit.
Trace join_ranks(std::vector<RankTrace> ranks, ImportFacts& facts);

}  // namespace copyscope
