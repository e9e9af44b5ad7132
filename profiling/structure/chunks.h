// What the recorded addresses say about whether a program's chunks are independent.
//
// A pass is the work between two waits of the host for all of it. A round of a pass is some uploads, then
// some kernels, and then some downloads, in one stream. If uploads, kernels and downloads each keep their
// order in a stream of their own, and each still waits for the step before it, only two orders are lost: a
// later round's upload may overtake a kernel or a download, and its kernel may overtake a download. That is
// harmless if the rounds use different bytes.
#pragma once

#include "profiling/structure/structure.h"

namespace copyscope {

enum class ChunkUse : std::uint8_t {
  MayShare,  ///< Some rounds share bytes, or nothing is known.
  /// Each round copies bytes of its own, and its kernels point only there or into buffers that no round
  /// copies. How far a kernel reaches from its pointer is not seen, nor the pointers that it finds in memory.
  OwnParts,
  OwnBuffers,  ///< As well, no two rounds are given the same buffer, and nothing is uploaded to a symbol.
};

/// Of all the passes of a process that have several rounds.
struct ChunkEvidence {
  ChunkUse use = ChunkUse::MayShare;
  std::int64_t seen_rounds = 0;  ///< Those of which every call has its addresses. `use` is about these.
  std::int64_t unseen_rounds = 0;
};

ChunkEvidence chunk_evidence(const Structure& structure, const ProcessStructure& process);

}  // namespace copyscope
