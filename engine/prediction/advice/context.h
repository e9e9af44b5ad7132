// What a trace shows about its machine and its program, for the advisor.
#pragma once

#include "engine/prediction/advice/advisor.h"

namespace copyscope {

/// With no profile, the default one stands in, with the link that the trace shows and one copy engine.
Machine machine_of(const Trace& trace, const AdviceRequest& request);
/// Scales the replay's link to the speed that its own large pinned copies had.
void fit_link(Replay& replay);
std::string basis_of(const Machine& machine, const Replay& replay, double replay_error);
/// What a reader should know that is no finding.
std::vector<std::string> notes_on(const Replay& replay, const Machine& machine, const AdviceRequest& request);
/// For a range in which no fix saves much: why, if the GPU is mostly idle all the same.
std::optional<std::string> idle_note(const Replay& replay);
/// Fills in where a finding is.
void locate(Finding& finding, const Replay& replay);

}  // namespace copyscope
