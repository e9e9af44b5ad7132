#include <algorithm>

#include "engine/prediction/rules/rule.h"

namespace copyscope {

std::vector<Candidate> detect_page_faults(const RuleInput& search) {
  const Replay& replay = search.replay;
  const auto name_of_work = [&](const ReplayWork& work) { return replay.trace->columns().name[work.event]; };
  const auto has_faults = [](const ReplayWork& work) { return work.faults.bytes > 0; };
  const std::vector<std::size_t> faulting = search.calls_where([&](const ReplayCall& call) {
    return call.faults.bytes > 0 || std::ranges::any_of(call.work, has_faults);
  });
  if (faulting.empty()) return {};
  // A kernel computes between its faults too, which another launch of it that had none shows.
  std::map<NameId, double> unfaulted;
  for (const ReplayCall& call : replay.calls) {
    for (const ReplayWork& work : call.work) {
      if (work.kind == EventKind::Kernel && !has_faults(work)) unfaulted[name_of_work(work)] = work.duration;
    }
  }
  Candidate prefetch{Form::Prefetch};
  Candidate keep{Form::KeepPages};
  std::vector<std::size_t> to_host;
  for (const std::size_t i : faulting) {
    const ReplayCall& call = replay.calls[i];
    const auto kernel = std::ranges::find_if(call.work, has_faults);
    const double time = kernel == call.work.end() ? 0 : unfaulted[name_of_work(*kernel)];
    prefetch.edits.emplace_back(edit::Prefetch{i, time, false});
    // The first pages have to get to the GPU either way.
    keep.edits.emplace_back(edit::Prefetch{i, time, !to_host.empty() || call.faults.bytes > 0});
    if (call.faults.bytes > 0) to_host.push_back(i);
  }
  if (!search.recur(to_host)) return {prefetch};
  return {prefetch, keep};
}

}  // namespace copyscope
