#include "engine/prediction/replay/playback.h"

#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

namespace copyscope {
namespace {

/// Tracing lengthens the gaps on the GPU up to this. A longer one has another cause.
constexpr double longest_traced_gap = 12 * microsecond;

struct HostTimes {
  double pause = 0;
  double lead = 0;
  double tail = 0;
};

HostTimes untraced_times(const ReplayCall& call, const DeviceProfile& profile) {
  const bool launches = !call.work.empty() && call.work.front().engine() == Engine::Compute;
  const double own = launches ? profile.latency.launch_call : profile.latency.copy_call;
  const double added = launches ? profile.tracing.launch_call : profile.tracing.copy_call;
  const double share = own + added > 0 ? added / (own + added) : 0;
  HostTimes times{call.pause, std::max(std::min(call.lead, own + added), call.lead - call.tracer_inside),
                  call.tail};
  const double inside_left = call.tracer_inside - (call.lead - times.lead);
  times.lead -= std::min(added, share * times.lead);
  if (call.tracer_in_graph) times.tail = std::min(times.tail, 0.0);
  if (call.work.empty() && times.tail > 0) {
    times.tail = std::max(std::min(times.tail, own + added), times.tail - inside_left);
    times.tail -= std::min(added, share * times.tail);
  }
  return times;
}

void shorten_traced_gaps(const DeviceProfile& profile, std::optional<double>& gap, double& launch) {
  // A simulated trace had no tracer.
  if (profile.tracing == TracingProfile()) return;
  if (gap > profile.latency.kernel_gap && gap < longest_traced_gap) gap.reset();
  if (launch < longest_traced_gap) launch = std::min(launch, profile.latency.start);
}

/// The parties to a collective that are played.
struct Parties {
  std::uint32_t count = 0;
  Nanoseconds last_start = 0;  ///< In the trace.
};
using PartiesByMeeting = std::unordered_map<std::uint32_t, Parties>;

/// Where one replay's numbers begin among those of all that are played.
struct FirstNumbers {
  std::uint32_t call = 0;
  int stream = 0;
  WorkId work = 0;
  double pause = 0;  ///< How long after the earliest replay it starts.
};

/// One replay's calls. Its functions take the replay's own numbers of calls. The numbers that it gives the
/// player, of calls, streams and work, run on from those of the replays before it.
class ReplayCalls {
 public:
  ReplayCalls(const Replay& replay, Tracer tracer, OnPlayedWork on_work, const FirstNumbers& first,
              const PartiesByMeeting& parties)
      : replay_(replay),
        traced_(tracer == Tracer::AsRecorded),
        on_work_(std::move(on_work)),
        first_(first),
        parties_(parties),
        played_{0, replay.stretch.start, std::vector<Interval>(replay.calls.size()),
                std::vector<Nanoseconds>(replay.calls.size())},
        spans_(2 * std::size_t{replay.windows}, unset) {}

  std::uint32_t first_call() const { return first_.call; }

  void add_turns(Score& score) const {
    const std::size_t first_thread = score.threads.size();
    score.threads.resize(first_thread + replay_.threads);
    for (std::uint32_t i = 0; i < replay_.calls.size(); ++i)
      score.threads[first_thread + replay_.calls[i].thread].push_back(
          {first_.call + i, moved(replay_.calls[i].follows, first_.call)});
  }

  void describe(std::uint32_t number, TimedCall& timed) const {
    const ReplayCall& call = replay_.calls[number];
    const HostTimes times =
        traced_ ? HostTimes{call.pause + (call.removed ? 0 : call.tracer), call.lead, call.tail}
                : untraced_times(call, replay_.profile);
    timed.pause = times.pause + (number == 0 ? first_.pause : 0);
    if (!call.removed) {
      timed.lead = times.lead;
      timed.tail = times.tail;
      timed.after = {call.wait.kind, first_.stream + call.wait.stream, moved(call.wait.work, first_.work)};
    }
    for (std::uint32_t i = 0; i < call.work.size(); ++i) {
      const ReplayWork& own = call.work[i];
      TimedWork& work = timed.work.emplace_back(
          TimedWork{{.engine = Engine::None, .hidden = own.hidden, .correlation = first_.call + number},
                    first_.stream + own.stream,
                    0,
                    moved(own.id, first_.work),
                    own.after});
      for (WorkId& before : work.after) before = moved(before, first_.work);
      if (call.removed) continue;
      work.launch = own.launch;
      work.work.engine = own.engine();
      work.work.duration = own.duration - (traced_ ? 0 : call.tracer_in_graph.value_or(0));
      work.work.load = own.load;
      work.work.gap = own.gap;
      work.work.lag = own.lag;
      work.work.event.bytes = own.bytes;
      work.work.event.chunk = i;
      if (own.communicates) make_party(own, work.work);
      if (!traced_ && own.memory != MemoryKind::Pageable)
        shorten_traced_gaps(replay_.profile, work.work.gap, work.launch);
    }
    if (call.hidden_work > 0)
      timed.work.push_back(
          {{.engine = Engine::None, .hidden = call.hidden_work, .correlation = first_.call + number},
           first_.stream + call.wait.stream});
  }

  void returned(std::uint32_t number, double start, double end) {
    const Interval time = played_.calls[number] = {std::llround(start), std::llround(end)};
    played_.done[number] = std::max(played_.done[number], time.end);
    note(replay_.calls[number].window, 0, time);
  }

  void finished(std::uint32_t number, const Work& work, double start, double end) {
    const ReplayCall& call = replay_.calls[number];
    const Interval time{std::llround(start), std::llround(end)};
    played_.done[number] = std::max(played_.done[number], time.end);
    if (work.engine != Engine::None || work.hidden > 0)
      note(call.window, 1, {time.start - std::llround(work.hidden), time.end});
    if (work.engine != Engine::None && on_work_) on_work_(call.work[work.event.chunk], number, time);
  }

  Playback result() && {
    played_.time = static_cast<double>(replay_.windows == 0 ? played_.end - replay_.stretch.start
                                                            : union_of(std::move(spans_)).length());
    return std::move(played_);
  }

 private:
  static constexpr Interval unset{std::numeric_limits<Nanoseconds>::max() / 2, 0};

  static std::uint32_t moved(std::uint32_t number, std::uint32_t first) {
    return number == none ? none : first + number;
  }

  void make_party(const ReplayWork& own, Work& work) const {
    work.parties = 1;
    if (own.meeting == none) return;
    const Parties& parties = parties_.at(own.meeting);
    work.parties = parties.count;
    work.meeting = own.meeting;
    work.duration = std::max(
        0.0,
        own.duration - static_cast<double>(parties.last_start - replay_.trace->columns().start[own.event]));
  }

  /// `side` is 0 for the host and 1 for the GPU.
  void note(std::uint32_t window, std::size_t side, Interval time) {
    played_.end = std::max(played_.end, time.end);
    if (window == none) return;
    Interval& span = spans_[2 * std::size_t{window} + side];
    span = {std::min(span.start, time.start), std::max(span.end, time.end)};
  }

  const Replay& replay_;
  bool traced_;
  OnPlayedWork on_work_;
  FirstNumbers first_;
  const PartiesByMeeting& parties_;
  Playback played_;
  std::vector<Interval> spans_;
};

/// Hands each of the player's calls to the replay that it belongs to.
class JointCalls : public CallSource {
 public:
  std::vector<ReplayCalls> replays;

  void describe(std::uint32_t call, TimedCall& timed) override {
    const ReplayCalls& own = owner_of(call);
    own.describe(call - own.first_call(), timed);
  }
  void returned(std::uint32_t call, double start, double end) override {
    ReplayCalls& own = owner_of(call);
    own.returned(call - own.first_call(), start, end);
  }
  void finished(const Work& work, double start, double end) override {
    ReplayCalls& own = owner_of(work.correlation);
    own.finished(work.correlation - own.first_call(), work, start, end);
  }

 private:
  ReplayCalls& owner_of(std::uint32_t call) {
    return *std::prev(std::ranges::upper_bound(replays, call, {}, &ReplayCalls::first_call));
  }
};

void count_parties(const Replay& replay, PartiesByMeeting& parties) {
  for (const ReplayCall& call : replay.calls) {
    for (const ReplayWork& work : call.work) {
      if (work.meeting == none || call.removed) continue;
      Parties& own = parties[work.meeting];
      own = {own.count + 1, std::max(own.last_start, replay.trace->columns().start[work.event])};
    }
  }
}

}  // namespace

std::vector<Playback> play_together(const std::vector<const Replay*>& replays, Tracer tracer,
                                    const Task& task, const std::vector<OnPlayedWork>& on_work) {
  const Nanoseconds start =
      std::ranges::min(replays, {}, [](const Replay* each) { return each->stretch.start; })->stretch.start;
  Score score{.start = static_cast<double>(start),
              .kernels_at_once = static_cast<int>(1 / least_load),
              // The trace shows where a launch waited for room.
              .queue_depth = std::numeric_limits<std::size_t>::max()};
  PartiesByMeeting parties;
  JointCalls calls;
  std::vector<PlanStream> streams;
  WorkId work_ids = 0;
  int devices = 0;
  for (const Replay* replay : replays) {
    if (replay->communicates) count_parties(*replay, parties);
    const FirstNumbers first{score.calls, static_cast<int>(streams.size()), work_ids,
                             static_cast<double>(replay->stretch.start - start)};
    calls.replays
        .emplace_back(*replay, tracer, on_work.empty() ? OnPlayedWork() : on_work[calls.replays.size()],
                      first, parties)
        .add_turns(score);
    score.calls += static_cast<std::uint32_t>(replay->calls.size());
    work_ids += replay->work_ids;
    const int first_device = devices;
    for (const PlanStream& stream : replay->streams)
      devices = std::max(devices, (streams.emplace_back(stream).device += first_device) + 1);
  }
  play_calls(score, calls, replays.front()->profile, streams, [&task] { task.reach(0.0); });
  std::vector<Playback> played;
  played.reserve(replays.size());
  for (ReplayCalls& each : calls.replays) played.push_back(std::move(each).result());
  return played;
}

Playback play(const Replay& replay, Tracer tracer, const Task& task, const OnPlayedWork& on_work) {
  return std::move(play_together({&replay}, tracer, task, {on_work}).front());
}

std::vector<Nanoseconds> iteration_times(const Replay& replay, const Playback& played, Stage loop,
                                         Interval within) {
  std::vector<Nanoseconds> times;
  std::uint32_t iteration = none;
  Nanoseconds done = replay.stretch.start;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    const ReplayCall& call = replay.calls[i];
    const Nanoseconds before = std::exchange(done, std::max(done, played.done[i]));
    if (call.stage != loop || call.warms_up || !within.holds(call.time.start)) continue;
    if (std::exchange(iteration, call.iteration) != call.iteration) times.push_back(0);
    times.back() += done - before;
  }
  constexpr std::size_t enough = 5;
  return times.size() < enough ? times : std::vector(times.begin() + 1, times.end() - 1);
}

void leave_out_tracer(ReplayCall& call, const DeviceProfile& profile) {
  const HostTimes times = untraced_times(call, profile);
  call.lead = times.lead;
  call.tail = times.tail;
  call.tracer = call.tracer_inside = 0;
  for (ReplayWork& work : call.work) {
    work.duration -= std::exchange(call.tracer_in_graph, std::nullopt).value_or(0);
    if (work.memory != MemoryKind::Pageable) shorten_traced_gaps(profile, work.gap, work.launch);
  }
}

}  // namespace copyscope
