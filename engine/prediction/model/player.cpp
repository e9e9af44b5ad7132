#include "engine/prediction/model/player.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace copyscope {
namespace {

/// One more than the highest number of a call that another follows. A long run on one thread has none.
std::size_t followed_calls(const Score& score) {
  std::size_t count = 0;
  for (const std::vector<Turn>& turns : score.threads) {
    for (const Turn& turn : turns) {
      if (turn.follows != none) count = std::max<std::size_t>(count, turn.follows + 1);
    }
  }
  return count;
}

class Player {
 public:
  Player(const Score& score, CallSource& source, const DeviceProfile& profile,
         const std::vector<PlanStream>& streams)
      : score_(score),
        source_(source),
        streams_(streams),
        returned_(followed_calls(score), not_yet),
        gpu_(profile, streams, score.kernels_at_once,
             [&source](const Work& work, double start, double end) { source.finished(work, start, end); }) {
    for (const std::vector<Turn>& turns : score.threads) {
      if (!turns.empty()) threads_.push_back({.turns = turns, .now = score.start});
    }
  }

  void run(const std::function<void()>& poll) {
    constexpr std::size_t steps_between_polls = 4096;
    for (std::size_t steps = 0;; ++steps) {
      if (steps % steps_between_polls == 0) poll();
      Thread* earliest = nullptr;
      bool any_waits = false;
      for (Thread& thread : threads_) {
        if (!is_ready(thread)) {
          any_waits = true;
        } else if (earliest == nullptr || thread.now < earliest->now) {
          earliest = &thread;
        }
      }
      const double gpu_next = earliest == nullptr || any_waits ? gpu_.next_time() : earliest->now;
      if (earliest != nullptr && gpu_next >= earliest->now) {
        advance(*earliest);
        // Nothing can come between the steps of a lone thread until it has to wait.
        while (threads_.size() == 1 && earliest->step != Step::Pause && is_ready(*earliest))
          advance(*earliest);
        if (earliest->turns.empty()) threads_.erase(threads_.begin() + (earliest - threads_.data()));
      } else if (std::isinf(gpu_next)) {
        // Kernels that were wrongly taken for one collective can wait for each other in a circle.
        if (!gpu_.stop_waiting_for_parties()) return;
      } else {
        gpu_.step();
      }
    }
  }

 private:
  static constexpr double not_yet = -1;

  enum class Step : std::uint8_t { Pause, Enter, Issue, Return };

  struct Thread {
    std::span<const Turn> turns;  ///< Those that are left.
    double now = 0;
    Step step = Step::Pause;
    TimedCall call{};
    double call_start = 0;
    double issued = 0;
    std::vector<Milestone> awaited{};
  };

  struct Issued {
    Milestone end{};
    double time = not_yet;
  };

  bool is_ready(Thread& thread) {
    if (const std::uint32_t other = thread.turns.front().follows;
        thread.step == Step::Pause && other != none) {
      if (returned_[other] == not_yet) return false;
      thread.now = std::max(thread.now, returned_[other]);
    }
    if (thread.step == Step::Enter && threads_.size() > 1 && !names_only_issued_work(thread)) return false;
    for (; !thread.awaited.empty(); thread.awaited.pop_back()) {
      if (!gpu_.reached(thread.awaited.back())) return false;
      thread.now = std::max(thread.now, gpu_.now() + thread.call.wake);
    }
    return true;
  }

  /// An edit can let one thread run ahead of another whose work it needs.
  bool names_only_issued_work(Thread& thread) const {
    const auto is_issued = [&](WorkId id) {
      if (id == none || std::ranges::count(thread.call.work, id, &TimedWork::id) > 0) return true;
      if (id >= issued_.size() || issued_[id].time == not_yet) return false;
      thread.now = std::max(thread.now, issued_[id].time);
      return true;
    };
    return is_issued(thread.call.before.work) && is_issued(thread.call.after.work) &&
           std::ranges::all_of(thread.call.work, [&](const TimedWork& each) {
             return std::ranges::all_of(each.after, is_issued);
           });
  }

  void advance(Thread& thread) {
    const std::uint32_t number = thread.turns.front().call;
    TimedCall& call = thread.call;
    switch (thread.step) {
      case Step::Pause: {
        std::vector<TimedWork> room = std::move(call.work);
        room.clear();
        call = {.work = std::move(room)};
        source_.describe(number, call);
        thread.now += call.pause;
        thread.step = Step::Enter;
        return;
      }
      case Step::Enter:
        thread.call_start = thread.now;
        thread.now += call.wake / 2;
        await(thread, call.before);
        if (call.before.kind == HostWait::Nothing && !call.work.empty())
          await_room(thread, call.work.front().stream);
        if (thread.awaited.empty() && threads_.size() > 1 && call.lead > 0) return lead(thread);
        thread.step = Step::Issue;
        return;
      case Step::Issue:
        issue(thread);
        thread.step = Step::Return;
        return;
      case Step::Return:
        thread.now = std::max(thread.issued, thread.now + call.tail);
        if (number < returned_.size()) returned_[number] = thread.now;
        source_.returned(number, thread.call_start, thread.now);
        thread.turns = thread.turns.subspan(1);
        thread.step = Step::Pause;
    }
  }

  /// Spends the lead before the call takes its turn to issue, so that threads issue in order of time.
  static void lead(Thread& thread) {
    thread.now += std::exchange(thread.call.lead, 0);
    thread.step = Step::Issue;
  }

  void issue(Thread& thread) {
    TimedCall& call = thread.call;
    thread.issued = thread.now += call.lead;
    for (std::size_t i = 0; i < call.work.size(); ++i) {
      TimedWork& own = call.work[i];
      own.work.earliest = thread.now + own.launch;
      for (const WorkId before : own.after) add_milestone(before, own.work.after);
      gpu_.submit(own.stream, std::move(own.work));
      if (own.id != none) {
        if (own.id >= issued_.size()) issued_.resize(2 * std::size_t{own.id} + 1);
        issued_[own.id] = {gpu_.end_of(own.stream), thread.now};
      }
      if (call.after.kind == HostWait::OwnWork && i < call.own_work)
        thread.awaited = {gpu_.end_of(own.stream)};
    }
    await(thread, call.after);
  }

  void add_milestone(WorkId work, std::vector<Milestone>& list) const {
    if (work < issued_.size() && issued_[work].time != not_yet) list.push_back(issued_[work].end);
  }

  void await(Thread& thread, const TimedWait& wait) const {
    if (wait.kind == HostWait::Stream) thread.awaited = gpu_.all_before(wait.stream);
    if (wait.kind == HostWait::Work) add_milestone(wait.work, thread.awaited);
    for (int stream = 0; wait.kind == HostWait::Device && stream < std::ssize(streams_); ++stream) {
      if (streams_[stream].device == streams_[wait.stream].device)
        thread.awaited.push_back(gpu_.end_of(stream));
    }
  }

  void await_room(Thread& thread, int stream) const {
    if (const Milestone end = gpu_.end_of(stream); end.count >= score_.queue_depth)
      thread.awaited.push_back({stream, end.count - score_.queue_depth + 1});
  }

  const Score& score_;
  CallSource& source_;
  const std::vector<PlanStream>& streams_;
  std::vector<Thread> threads_;   ///< Those that have calls left.
  std::vector<double> returned_;  ///< When each call returned, up to the last one that another follows.
  std::vector<Issued> issued_;    ///< For each WorkId.
  GpuModel gpu_;
};

}  // namespace

void play_calls(const Score& score, CallSource& source, const DeviceProfile& profile,
                const std::vector<PlanStream>& streams, const std::function<void()>& poll) {
  Player(score, source, profile, streams).run(poll);
}

}  // namespace copyscope
