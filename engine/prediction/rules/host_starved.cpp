#include <algorithm>
#include <cmath>

#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

/// The host's own time within the ranges of PyTorch's DataLoader.
Candidate load_ahead(const RuleInput& search) {
  const Replay& replay = search.replay;
  Candidate ahead{Form::LoadAhead};
  const auto loading = search.machine.loading.find(replay.process);
  if (loading == search.machine.loading.end()) return ahead;
  for (const std::size_t i : search.calls_where([](const ReplayCall& call) { return !call.warms_up; })) {
    const ReplayCall& call = replay.calls[i];
    const Interval pause{call.time.start - std::llround(call.pause), call.time.start};
    if (const auto saved = static_cast<double>(loading->second.read(pause).length()); saved > 0)
      ahead.edits.emplace_back(edit::ShortenPause{i, saved, true});
  }
  return ahead;
}

/// The host's own work between calls, whatever it is. Only what recurs counts: one long pause is set-up.
Candidate shorten_pauses(const RuleInput& search) {
  constexpr double long_pause = 100 * microsecond;
  const Replay& replay = search.replay;
  const auto own_time = [](const ReplayCall& call) { return call.pause - call.faults.time; };
  const std::vector<std::size_t> calls = search.calls_where([&](const ReplayCall& call) {
    return own_time(call) >= long_pause && call.prefetched == 0 && !call.warms_up;
  });
  Candidate pauses{Form::HostPauses};
  if (!search.recur(calls)) return pauses;
  std::vector<double> longest;
  longest.reserve(calls.size());
  for (const std::size_t i : calls) longest.push_back(own_time(replay.calls[i]));
  std::ranges::sort(longest, std::greater());
  // Outside a loop the two longest pauses may be set-up, so the third longest is taken for the usual one.
  const double usual = longest[std::min<std::size_t>(2, longest.size() - 1)];
  for (const std::size_t i : calls) {
    const double own = own_time(replay.calls[i]);
    pauses.edits.emplace_back(edit::ShortenPause{i, search.loop == nullptr && own > 2 * usual ? usual : own});
  }
  return pauses;
}

}  // namespace

std::vector<Candidate> detect_host_starved(const RuleInput& search) {
  if (search.is_one_off) return {};
  return {load_ahead(search), shorten_pauses(search)};
}

}  // namespace copyscope
