// The steps that several edits are made of.
#pragma once

#include "engine/prediction/edits/edit.h"

namespace copyscope {

/// The host goes on once the call has issued its work. A sync is removed.
void stop_waiting(const Replay& replay, ReplayCall& call);
/// Gives work the profile's delays in place of those that it had where it was.
void move_work(const Replay& replay, ReplayWork& work, int stream);
/// What the host spends on one more call.
double call_cost(const Replay& replay);

void apply_pipeline(Replay& replay, const edit::Pipeline& pipeline);

}  // namespace copyscope
