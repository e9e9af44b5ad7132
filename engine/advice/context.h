// What a trace shows about its machine and its program, for the advisor.
#pragma once

#include "engine/advice/advisor.h"

namespace copyscope {

/// With no profile, the default one stands in, with the link that the trace shows and one copy engine.
Machine machine_of(const Trace& trace, const AdviceRequest& request);
/// Scales the replay's link to the speed that its own large pinned copies had.
void fit_link(Replay& replay);
std::string basis_of(const Machine& machine, const Replay& replay, double replay_error);
/// What a reader should know that is no finding.
std::vector<std::string> notes_on(const Replay& replay, const AdviceRequest& request);
/// Fills in where a finding is.
void locate(Finding& finding, const Replay& replay);

}  // namespace copyscope
