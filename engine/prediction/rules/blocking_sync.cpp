#include <algorithm>

#include "engine/prediction/replay/playback.h"
#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

bool reads_back(const ReplayCall& call) {
  const ReplayWork* copy = lone_transfer(call);
  return copy != nullptr && copy->kind == EventKind::Download && copy->bytes <= scalar_copy;
}

/// A large pageable copy holds the host whichever call makes it.
bool need_not_wait(const Replay& replay, const ReplayCall& call) {
  const ReplayWork* copy = lone_transfer(call);
  if (copy == nullptr) return replay.is_sync(call);
  return copy->memory == MemoryKind::Pinned || copy->bytes <= scalar_copy;
}

/// The waits after which the GPU had nothing left to do, by their names. A wait that leaves it busy costs
/// nothing, and one that ends a stretch of overlapping work is the end of a pipeline that is already there.
std::map<std::string_view, std::vector<std::size_t>> draining_waits(const RuleInput& search) {
  const Replay& replay = search.replay;
  std::vector<std::vector<Interval>> work(replay.calls.size());
  const Playback played = play(
      replay, Tracer::AsRecorded, {},
      [&](const ReplayWork& /*work*/, std::uint32_t call, Interval time) { work[call].push_back(time); });
  // Of the work since the last wait that drained the GPU.
  Nanoseconds reach = 0;
  Nanoseconds busy = 0;
  Nanoseconds overlapped = 0;
  bool ends_pipeline = false;
  std::map<std::string_view, std::vector<std::size_t>> by_name;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    for (const Interval time : work[i]) {
      busy += time.length();
      overlapped += std::max<Nanoseconds>(0, std::min(reach, time.end) - time.start);
      reach = std::max(reach, time.end);
    }
    const ReplayCall& call = replay.calls[i];
    if (call.removed || !call.waits() || reach > played.calls[i].end + clock_slack) continue;
    // A second wait with no work before it is part of the first.
    constexpr double overlap_of_a_pipeline = 0.125;
    if (busy > 0) ends_pipeline = ratio(overlapped, busy) > overlap_of_a_pipeline;
    busy = overlapped = 0;
    if (search.holds(call) && !call.closing && !ends_pipeline && need_not_wait(replay, call))
      by_name[replay.name(call)].push_back(i);
  }
  return by_name;
}

/// Whether the call before it, of its thread, already waited for a copy of its own. The two are then one
/// wait, which only goes as a whole. PyTorch's `.item()` and `.cpu()` are such pairs.
bool repeats_a_wait(const Replay& replay, std::size_t call) {
  const ReplayCall& before = replay.calls[call - 1];
  return replay.calls[call].work.empty() && before.thread == replay.calls[call].thread &&
         lone_transfer(before) != nullptr &&
         (before.work.front().bytes > scalar_copy || before.work.front().kind == EventKind::Download) &&
         (before.wait.kind == HostWait::OwnWork || before.work.front().memory == MemoryKind::Pageable);
}

}  // namespace

std::vector<Candidate> detect_blocking_sync(const RuleInput& search) {
  const Replay& replay = search.replay;
  if (search.is_one_off || replay.streams.empty()) return {};
  const auto by_name = draining_waits(search);
  std::size_t most = 0;
  for (const auto& [name, calls] : by_name) most = std::max(most, calls.size());
  std::vector<std::size_t> waits;
  for (const auto& [name, calls] : by_name) {
    // Outside a loop, a kind of wait that is far rarer than the commonest ends a round of an outer loop. The
    // host may well need that round's results.
    constexpr std::size_t far_rarer = 3;
    if (search.recur(calls) && (search.loop != nullptr || far_rarer * calls.size() > most))
      waits.insert(waits.end(), calls.begin(), calls.end());
  }
  std::ranges::sort(waits);
  // Many values in a row are one result in pieces, which is left to the rule small-copies.
  std::vector<bool> is_in_row(replay.calls.size() + 1);
  for (const std::vector<std::size_t>& row : rows_of_small_copies(search)) {
    constexpr std::size_t many = 4;
    if (row.size() < many || !reads_back(replay.calls[row.front()])) continue;
    std::fill(is_in_row.begin() + static_cast<std::ptrdiff_t>(row.front()),
              is_in_row.begin() + static_cast<std::ptrdiff_t>(row.back()), true);
  }
  std::erase_if(waits, [&](std::size_t i) { return is_in_row[i]; });

  Candidate idle{Form::DropIdleWaits};
  Candidate timers{Form::ReadTimersLater};
  Candidate all{Form::DropWaits};
  Candidate less_often{Form::ReadLessOften};
  // A loop that looks at a value every so many iterations keeps nearly all of the gain.
  constexpr std::size_t look_every = 20;
  std::size_t values = 0;
  bool waits_for_bulk_data = false;
  for (const std::size_t i : waits) {
    const ReplayCall& call = replay.calls[i];
    const bool is_second_half = repeats_a_wait(replay, i);
    if (is_second_half && !std::ranges::binary_search(waits, i - 1)) continue;
    if (!is_second_half) idle.edits.emplace_back(edit::DropWait{i, true});
    if (i + 1 < replay.calls.size() && replay.is_sync(call) &&
        replay.traits(replay.calls[i + 1]).kind == CallKind::ElapsedTime)
      timers.edits.emplace_back(edit::DropWait{i, true});
    all.edits.emplace_back(edit::DropWait{i, search.machine.program.pytorch});
    values += reads_back(call) ? 1 : 0;
    waits_for_bulk_data = waits_for_bulk_data || (lone_transfer(call) != nullptr &&
                                                  call.work.front().bytes > scalar_copy && !call.warms_up);
    if (call.iteration != none ? call.iteration % look_every == look_every - 1 : values % look_every == 0)
      continue;
    less_often.edits.push_back(reads_back(call) ? Edit(edit::SkipReadBack{i})
                                                : Edit(edit::DropWait{i, true}));
  }
  const bool is_about_values =
      !waits_for_bulk_data && values > 0 && search.recur(search.calls_where(reads_back));
  // With no kernels to keep busy, values are data in small pieces.
  if (is_about_values && search.loop != nullptr && !search.loop->launches) return {idle};
  return {idle, timers, is_about_values ? less_often : all};
}

}  // namespace copyscope
