// The two halves of replay_of.
#pragma once

#include "engine/prediction/model/replay.h"

namespace copyscope {

/// Fills in the stretch, the threads, the streams, and the calls with their work and the host's time.
void gather_calls(Replay& replay, std::string_view range);

/// Works out what each call and each piece of work waited for, and the delays that are left over.
void infer_waits(Replay& replay, const Task& task);

}  // namespace copyscope
