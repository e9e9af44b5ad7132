#include "engine/prediction/replay/playback.h"

#include <cmath>
#include <limits>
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

class ReplayCalls : public CallSource {
 public:
  ReplayCalls(const Replay& replay, Tracer tracer, const OnPlayedWork& on_work)
      : replay_(replay),
        traced_(tracer == Tracer::AsRecorded),
        on_work_(on_work),
        played_{0, replay.stretch.start, std::vector<Interval>(replay.calls.size()),
                std::vector<Nanoseconds>(replay.calls.size())},
        spans_(2 * std::size_t{replay.windows}, unset) {}

  Score score() const {
    Score score{.threads = std::vector<std::vector<Turn>>(replay_.threads),
                .calls = static_cast<std::uint32_t>(replay_.calls.size()),
                .start = static_cast<double>(replay_.stretch.start),
                .kernels_at_once = static_cast<int>(1 / least_load),
                // The trace shows where a launch waited for room.
                .queue_depth = std::numeric_limits<std::size_t>::max()};
    for (std::uint32_t i = 0; i < score.calls; ++i)
      score.threads[replay_.calls[i].thread].push_back({i, replay_.calls[i].follows});
    return score;
  }

  void describe(std::uint32_t number, TimedCall& timed) override {
    const ReplayCall& call = replay_.calls[number];
    const HostTimes times =
        traced_ ? HostTimes{call.pause + (call.removed ? 0 : call.tracer), call.lead, call.tail}
                : untraced_times(call, replay_.profile);
    timed.pause = times.pause;
    if (!call.removed) {
      timed.lead = times.lead;
      timed.tail = times.tail;
      timed.after = call.wait;
    }
    for (std::uint32_t i = 0; i < call.work.size(); ++i) {
      const ReplayWork& own = call.work[i];
      TimedWork& work = timed.work.emplace_back(
          TimedWork{{.engine = Engine::None, .hidden = own.hidden, .correlation = number},
                    own.stream,
                    0,
                    own.id,
                    own.after});
      if (call.removed) continue;
      work.launch = own.launch;
      work.work.engine = own.engine();
      work.work.duration = own.duration;
      work.work.load = own.load;
      work.work.gap = own.gap;
      work.work.lag = own.lag;
      work.work.event.bytes = own.bytes;
      work.work.event.chunk = i;
      if (!traced_ && own.memory != MemoryKind::Pageable)
        shorten_traced_gaps(replay_.profile, work.work.gap, work.launch);
    }
    if (call.hidden_work > 0)
      timed.work.push_back(
          {{.engine = Engine::None, .hidden = call.hidden_work, .correlation = number}, call.wait.stream});
  }

  void returned(std::uint32_t number, double start, double end) override {
    const Interval time = played_.calls[number] = {std::llround(start), std::llround(end)};
    played_.done[number] = std::max(played_.done[number], time.end);
    note(replay_.calls[number].window, 0, time);
  }

  void finished(const Work& work, double start, double end) override {
    const ReplayCall& call = replay_.calls[work.correlation];
    const Interval time{std::llround(start), std::llround(end)};
    played_.done[work.correlation] = std::max(played_.done[work.correlation], time.end);
    if (work.engine != Engine::None || work.hidden > 0)
      note(call.window, 1, {time.start - std::llround(work.hidden), time.end});
    if (work.engine != Engine::None && on_work_)
      on_work_(call.work[work.event.chunk], work.correlation, time);
  }

  Playback result() && {
    played_.time = static_cast<double>(replay_.windows == 0 ? played_.end - replay_.stretch.start
                                                            : union_of(std::move(spans_)).length());
    return std::move(played_);
  }

 private:
  static constexpr Interval unset{std::numeric_limits<Nanoseconds>::max() / 2, 0};

  /// `side` is 0 for the host and 1 for the GPU.
  void note(std::uint32_t window, std::size_t side, Interval time) {
    played_.end = std::max(played_.end, time.end);
    if (window == none) return;
    Interval& span = spans_[2 * std::size_t{window} + side];
    span = {std::min(span.start, time.start), std::max(span.end, time.end)};
  }

  const Replay& replay_;
  bool traced_;
  const OnPlayedWork& on_work_;
  Playback played_;
  std::vector<Interval> spans_;
};

}  // namespace

Playback play(const Replay& replay, Tracer tracer, const Task& task, const OnPlayedWork& on_work) {
  ReplayCalls calls(replay, tracer, on_work);
  play_calls(calls.score(), calls, replay.profile, replay.streams, [&task] { task.reach(0.0); });
  return std::move(calls).result();
}

std::vector<Nanoseconds> iteration_times(const Replay& replay, const Playback& played, Stage loop) {
  std::vector<Nanoseconds> times;
  std::uint32_t iteration = none;
  Nanoseconds done = replay.stretch.start;
  for (std::size_t i = 0; i < replay.calls.size(); ++i) {
    const ReplayCall& call = replay.calls[i];
    const Nanoseconds before = std::exchange(done, std::max(done, played.done[i]));
    if (call.stage != loop || call.warms_up) continue;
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
    if (work.memory != MemoryKind::Pageable) shorten_traced_gaps(profile, work.gap, work.launch);
  }
}

}  // namespace copyscope
