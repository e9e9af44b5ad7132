#include "engine/prediction/rules/rule.h"

namespace copyscope {

// The collectives move their data in no time. What that saves is the communication that nothing hides, and
// the ranks still wait for each other.
std::vector<Candidate> detect_exposed_communication(const RuleInput& search) {
  if (!search.replay.communicates || search.is_one_off) return {};
  Candidate hide{Form::HideCommunication};
  for (const std::size_t i : search.calls_where([](const ReplayCall& call) { return !call.warms_up; })) {
    const std::vector<ReplayWork>& work = search.replay.calls[i].work;
    for (std::size_t piece = 0; piece < work.size(); ++piece) {
      if (work[piece].communicates) hide.edits.emplace_back(edit::Quicken{i, piece, work[piece].moving});
    }
  }
  return {hide};
}

}  // namespace copyscope
