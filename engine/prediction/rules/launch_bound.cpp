#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {

// Rows of launches with nothing but the framework's own work between them. Playing them as graphs tells
// whether the GPU was waiting for the host.
std::vector<Candidate> detect_launch_bound(const RuleInput& search) {
  if (search.is_one_off) return {};
  const Replay& replay = search.replay;
  // A longer pause is the program's own work, which a graph would not take away. Python takes longer for each
  // operator than C++ does.
  const double longest_dispatch = search.machine.program.pytorch ? 1000 * microsecond : 30 * microsecond;
  // A graph pays only if it is launched again and again, or is long enough to be a step that is.
  const std::size_t fewest_launches = search.loop != nullptr ? 4 : 32;
  // Each iteration gets a graph of its own if it has this many launches. Shorter ones share one.
  constexpr std::size_t launches_of_a_step = 8;
  Candidate graph{Form::Graph};
  std::vector<std::size_t> row;
  std::size_t launches = 0;
  const auto end_row = [&] {
    while (!row.empty() && replay.calls[row.back()].work.empty()) row.pop_back();
    // Where the kernels take far longer than their launches, the host soon gets ahead.
    double lead_of_gpu = 0;
    for (const std::size_t i : row) {
      lead_of_gpu -= 2 * (replay.calls[i].pause + replay.calls[i].lead);
      for (const ReplayWork& work : replay.calls[i].work)
        lead_of_gpu += work.communicates ? 0 : work.duration;
    }
    if (launches >= fewest_launches && lead_of_gpu < 0) graph.edits.emplace_back(edit::JoinGraph{row});
    row.clear();
    launches = 0;
  };
  for (std::size_t i = 1; i < replay.calls.size(); ++i) {
    const ReplayCall& call = replay.calls[i];
    if (call.removed) continue;
    const CallTraits traits = replay.traits(call);
    // A launch that waited for room in its queue is a launch all the same.
    const bool is_launch = !call.work.empty() && traits.kind != CallKind::GraphLaunch &&
                           call.wait.kind != HostWait::OwnWork &&
                           call.work.front().engine() == Engine::Compute;
    const bool is_bookkeeping = call.event != none && call.work.empty() && !call.waits() &&
                                !traits.manages_memory() && call.hidden_work == 0 &&
                                call.lead < longest_latency;
    const bool can_join =
        search.holds(call) && !call.warms_up && !call.in_graph && (is_launch || is_bookkeeping);
    const bool starts_iteration = !row.empty() && call.iteration != replay.calls[row.back()].iteration &&
                                  launches >= launches_of_a_step;
    if (!can_join || starts_iteration || call.pause + call.lead > longest_dispatch) end_row();
    if (!can_join || (row.empty() && !is_launch)) continue;
    row.push_back(i);
    launches += is_launch ? 1 : 0;
  }
  end_row();
  return {graph};
}

}  // namespace copyscope
