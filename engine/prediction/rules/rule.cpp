#include "engine/prediction/rules/rule.h"

#include <algorithm>
#include <utility>

#include "profiling/base/statistics.h"

namespace copyscope {

std::vector<std::size_t> RuleInput::calls_where(const std::function<bool(const ReplayCall&)>& wanted) const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    if (holds(replay.calls[i]) && wanted(replay.calls[i])) found.push_back(i);
  }
  return found;
}

std::vector<std::size_t> RuleInput::uploads_that_mostly(
    const std::function<std::int64_t(const UploadCounts&)>& count) const {
  return calls_where([&](const ReplayCall& call) {
    const BufferUse* use = replay.use_of(call);
    if (use == nullptr || use->role != BufferRole::Upload || use->is_kept ||
        (use->effect != UploadEffect::Unknown && !is_needless(use->effect)))
      return false;
    const UploadCounts& habit = replay.data->habits()[use->habit].sample();
    return habit.compared() > 0 && 2 * count(habit) >= habit.compared();
  });
}

bool RuleInput::recur(const std::vector<std::size_t>& calls, bool in_most) const {
  constexpr std::size_t fewest = 3;
  if (loop == nullptr) return calls.size() >= fewest;
  std::size_t steady = 0;  // The iterations after the warm-up that have any of them.
  std::uint32_t last = none;
  for (const std::size_t i : calls) {
    if (!replay.calls[i].warms_up &&
        std::exchange(last, replay.calls[i].iteration) != replay.calls[i].iteration)
      ++steady;
  }
  const auto is_steady = [this](const ReplayCall& call) { return call.stage == stage && !call.warms_up; };
  const auto first = std::ranges::find_if(replay.calls, is_steady);
  if (first == replay.calls.end()) return false;
  const std::size_t iterations =
      std::ranges::find_if(replay.calls.rbegin(), replay.calls.rend(), is_steady)->iteration -
      first->iteration + 1;
  // What every Nth iteration does is a habit too, once it has been seen often enough.
  return (!in_most && steady >= 2 * fewest) || 2 * steady >= iterations;
}

std::vector<std::vector<std::size_t>> rows_of_small_copies(const RuleInput& search) {
  std::vector<std::vector<std::size_t>> rows;
  struct OpenRow {
    std::size_t number = none;
    int stream = 0;
    EventKind kind = EventKind::Upload;
    MemoryKind memory = MemoryKind::Unknown;
  };
  std::vector<OpenRow> open(search.replay.threads);
  for (std::size_t i = 0; i < search.replay.calls.size(); ++i) {
    const ReplayCall& call = search.replay.calls[i];
    if (call.removed) continue;
    OpenRow& row = open[call.thread];
    const ReplayWork* copy = lone_transfer(call);
    if (copy == nullptr || copy->bytes > small_copy || !search.holds(call) ||
        copy->memory == MemoryKind::Managed) {
      const CallKind kind = search.replay.traits(call).kind;
      const bool orders = kind == CallKind::RecordEvent || kind == CallKind::WaitEvent ||
                          kind == CallKind::GraphLaunch || kind == CallKind::HostFunction;
      if (!call.work.empty() || orders || (call.waits() && !search.replay.is_sync(call))) row.number = none;
      continue;
    }
    if (row.number == none || row.stream != copy->stream || row.kind != copy->kind ||
        row.memory != copy->memory) {
      row = {rows.size(), copy->stream, copy->kind, copy->memory};
      rows.emplace_back();
    }
    rows[row.number].push_back(i);
  }
  return rows;
}

double usual_host_time(const Replay& replay, const std::vector<std::size_t>& calls) {
  std::vector<double> times;
  times.reserve(calls.size());
  for (const std::size_t i : calls) times.push_back(replay.calls[i].lead + replay.calls[i].tail);
  return median_of(std::move(times));
}

}  // namespace copyscope
