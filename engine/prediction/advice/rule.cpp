#include "engine/prediction/advice/rule.h"

#include <algorithm>

namespace copyscope {

std::vector<std::size_t> calls_where(const Replay& replay,
                                     const std::function<bool(const ReplayCall&)>& wanted) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    if (const ReplayCall& call = replay.calls[i]; call.in_scope && !call.removed && wanted(call))
      found.push_back(i);
  }
  return found;
}

const std::string& call_name(const Replay& replay, const ReplayCall& call) {
  return replay.trace->text(call.event == none ? 0 : replay.trace->columns().name[call.event]);
}

std::string usual_name(const Replay& replay, std::span<const std::size_t> calls) {
  std::map<std::string_view, std::size_t> counts{{"", 0}};
  for (const std::size_t call : calls) ++counts[call_name(replay, replay.calls[call])];
  return std::string(
      std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first);
}

std::optional<std::int64_t> call_detail(const Replay& replay, const ReplayCall& call, Detail key) {
  return replay.trace->detail(call.event, key);
}

const ReplayWork* lone_transfer(const ReplayCall& call) {
  const ReplayWork* work = call.work.size() == 1 ? call.work.data() : nullptr;
  return work != nullptr && is_transfer(work->kind) && work->bytes > 0 ? work : nullptr;
}

bool is_sync(const Replay& replay, const ReplayCall& call) {
  return call.event != none && replay.trace->columns().kind[call.event] == EventKind::Sync;
}

bool is_pitched(const Replay& replay, const ReplayCall& call) {
  const std::string& name = call_name(replay, call);
  return !call.retimed &&
         (name.find("Memcpy2D") != std::string::npos || name.find("Memcpy3D") != std::string::npos);
}

Bytes bytes_of(const Replay& replay, std::span<const std::size_t> calls) {
  Bytes sum = 0;
  for (const std::size_t call : calls) sum += replay.calls[call].work.front().bytes;
  return sum;
}

std::pair<std::size_t, std::size_t> working_calls(const Replay& replay) {
  const auto issuing = calls_where(replay, [](const ReplayCall& call) { return !call.work.empty(); });
  return issuing.empty() ? std::pair<std::size_t, std::size_t>() : std::pair(issuing.front(), issuing.back());
}

const LinkProfile& link_of(const DeviceProfile& profile, const ReplayWork& transfer) {
  return transfer.kind == EventKind::Upload ? profile.upload : profile.download;
}

void retime_copy(Replay& replay, ReplayCall& call) {
  const DeviceProfile& profile = replay.profile;
  ReplayWork& work = call.work.front();
  const LinkProfile& link = link_of(profile, work);
  move_work(replay, work, work.stream);
  call.retimed = true;
  call.lead = profile.latency.copy_call + profile.tracing.copy_call;
  if (work.memory == MemoryKind::Pageable) {
    work.duration = link.pageable_call.at(work.bytes);
    call.wait = ReplayCall::Wait::OwnWork;
    call.tail = 0;
    return;
  }
  work.duration = link.pinned.at(work.bytes);
  const bool blocks = call_name(replay, call).find("Async") == std::string::npos;
  call.wait = blocks ? ReplayCall::Wait::OwnWork : ReplayCall::Wait::Nothing;
  call.tail = blocks ? profile.latency.wake + profile.tracing.copy_call : 0;
}

void stop_waiting(Replay& replay, ReplayCall& call) {
  call.wait = ReplayCall::Wait::Nothing;
  call.tail = 0;
  call.removed = call.work.empty() && is_sync(replay, call);
}

void move_work(const Replay& replay, ReplayWork& work, int stream) {
  work.stream = stream;
  work.launch = replay.profile.latency.start;
  work.gap.reset();
}

std::vector<std::vector<std::size_t>> rows_of_small_copies(const Replay& replay) {
  std::vector<std::vector<std::size_t>> rows;
  std::map<std::pair<int, EventKind>, std::size_t> open;
  for (const std::size_t i : calls_where(replay, [](const ReplayCall& call) { return !call.work.empty(); })) {
    const ReplayCall& call = replay.calls[i];
    if (const ReplayWork* copy = lone_transfer(call); copy != nullptr && copy->bytes <= small_copy) {
      const auto [row, added] = open.try_emplace({call.thread, copy->kind}, rows.size());
      (added ? rows.emplace_back() : rows[row->second]).push_back(i);
    } else {
      std::erase_if(open, [&](const auto& each) { return each.first.first == call.thread; });
    }
  }
  return rows;
}

void merge_copies(Replay& replay, std::span<const std::size_t> calls, std::size_t kept) {
  // The loop and the tracer take about this much between two calls. More is the program's own work.
  constexpr double between_calls = 4 * microsecond;
  const Bytes bytes = bytes_of(replay, calls);
  const auto remove = [](ReplayCall& call) {
    call.removed = true;
    call.think = std::max(0.0, call.think - between_calls);
  };
  for (const std::size_t i : calls) {
    if (i == kept) continue;
    remove(replay.calls[i]);
    if (i == calls.back()) continue;
    ReplayCall& next = replay.calls[i + 1];
    if (is_sync(replay, next) && next.thread == replay.calls[i].thread && !next.closing) remove(next);
  }
  replay.calls[kept].work.front().bytes = bytes;
  retime_copy(replay, replay.calls[kept]);
}

}  // namespace copyscope
