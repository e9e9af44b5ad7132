// Which stretches of a process to replay, so that a prediction covers every phase in a bounded time.
//
// A short trace is replayed whole. A long one is cut into pieces at the ends of its phases and between
// iterations. Every piece that takes a large share of the time is replayed, and so is every short phase. Of a
// long phase, the pieces are sorted into kinds by their time. Some of each kind are replayed, and stand for
// all of it.
#pragma once

#include "engine/prediction/replay/replay.h"

namespace copyscope {

struct ReplayPiece {
  Interval stretch{};    ///< In which its calls start.
  double time = 0;       ///< How much of the trace's time it stands for.
  double instances = 1;  ///< How many pieces like it it stands for, itself included.
};

/// The pieces hold about `budget` calls in all, and their times add up to the process's part of the scope.
std::vector<ReplayPiece> choose_pieces(const Structure& structure, const ProcessStructure& process,
                                       std::size_t budget);

/// One stretch of a process, which stands for `instances` like it.
ReplayPiece piece_of(const Structure& structure, const ProcessStructure& process, Interval stretch,
                     double instances);

}  // namespace copyscope
