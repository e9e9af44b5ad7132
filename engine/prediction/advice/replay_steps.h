#pragma once

#include <map>

#include "engine/prediction/advice/step_folding.h"
#include "engine/prediction/replay/replay.h"

namespace copyscope {

/// The memory and the size of each buffer that some steps name.
using BufferNeeds = std::map<std::string, std::pair<const char*, Bytes>>;

/// The calls of a replay that are not removed, as the steps of one host thread. Each stream has buffers of
/// its own, and no step reads what another writes. Throws an Error if the trace lacks a copy's size or shape.
std::vector<TimedStep> steps_of_replay(const Replay& replay, BufferNeeds& buffers);

}  // namespace copyscope
