// The two steps from a trace to a Replay.
#pragma once

#include "engine/prediction/replay/replay.h"

namespace copyscope {

/// Fills in the calls with their threads, pauses, stages, work, waits and the order between streams.
void gather_calls(Replay& replay, const Structure& structure, const ReplayRequest& request);
/// Fills in how long each call and each piece of work took beyond what it waited for.
void find_delays(Replay& replay, const Dependencies& graph);

}  // namespace copyscope
