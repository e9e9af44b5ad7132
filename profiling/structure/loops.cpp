#include "profiling/structure/loops.h"

#include <bit>
#include <cctype>
#include <cmath>
#include <unordered_map>

#include "profiling/structure/period.h"

namespace copyscope {
namespace {

/// "step" for "step 12", "step_13" and "step#14". A framework's operator has none, as it is no iteration.
std::string iteration_name(std::string_view name) {
  if (name.find("::") != std::string_view::npos) return "";
  std::string stem(range_stem(name));
  std::erase_if(stem, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return stem.substr(0, stem.find_last_not_of(" _-#:=") + 1);
}

void measure_iterations(Loop& loop) {
  std::vector<Nanoseconds> times(loop.iterations());
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = loop.iteration(i).length();
  const Timing all = summarize(std::move(times));
  const Nanoseconds slow = std::max(all.median + all.median / 2, all.high + 3 * (all.high - all.low));
  // With few iterations the first can widen the quartiles itself.
  const Nanoseconds limit = loop.iterations() < 8 ? 2 * all.median : slow;
  while (3 * loop.warm_up < loop.iterations() && loop.iterations() > loop.warm_up + 2 &&
         loop.iteration(loop.warm_up).length() > limit)
    ++loop.warm_up;
  std::erase_if(loop.watched, [&](std::size_t index) { return index < loop.warm_up; });
  if (loop.counted() < std::max<std::size_t>(2, loop.watched.size() / 4)) loop.watched.clear();
  loop.time = summarize(loop.counted_lengths());
}

/// Those that were issued within an evidence window, or of which the looks at calls took over 4%.
std::vector<std::size_t> watched_iterations(const Trace& trace, const ProcessCalls& process,
                                            const Loop& loop) {
  const EventColumns& events = trace.columns();
  const auto begun_by = [&](Nanoseconds time) {
    return static_cast<std::size_t>(std::ranges::upper_bound(loop.issued, time) - loop.issued.begin());
  };
  std::map<std::size_t, Nanoseconds> costs;
  for (const EventId id : process.watching) {
    const bool is_window = trace.text(events.name[id]) == evidence_window;
    const std::size_t last = std::min(loop.iterations(), begun_by(events.end[id]));
    for (std::size_t i = std::max<std::size_t>(1, begun_by(events.start[id])); i <= last; ++i)
      costs[i - 1] += is_window ? loop.iteration(i - 1).length() + 1 : events.end[id] - events.start[id];
  }
  std::vector<std::size_t> watched;
  for (const auto& [index, cost] : costs) {
    if (25 * cost > loop.iteration(index).length()) watched.push_back(index);
  }
  return watched;
}

class LoopFinder {
 public:
  LoopFinder(const Trace& trace, const Dependencies& graph, const Scope& scope, const ProcessCalls& process)
      : trace_(trace),
        events_(trace.columns()),
        scope_(scope),
        process_(process),
        tick_shift_(std::bit_width(static_cast<std::uint64_t>(trace.length()) >> CallToken::time_bits)) {
    std::unordered_map<std::uint64_t, std::uint32_t> ids;
    const bool has_whole_graphs = std::ranges::count(trace.tables().names, whole_graph) > 0;
    tokens_.reserve(process.calls.size());
    std::map<std::uint32_t, std::uint8_t> threads;
    std::vector<std::uint8_t> thread_of_place;
    for (const Place& place : trace.tables().places)
      thread_of_place.push_back(
          place.process == process.process
              ? threads.try_emplace(place.thread, threads.size() % (1U << CallToken::thread_bits))
                    .first->second
              : 0);
    Nanoseconds reached = 0;
    for (std::size_t i = 0; i < process.calls.size(); ++i) {
      const EventId call = process.calls[i];
      const EventId work = graph.first_work(call);
      const CallTraits& traits = trace.traits(call);
      const bool syncs = events_.kind[call] == EventKind::Sync;
      const bool is_opaque = traits.kind == CallKind::GraphLaunch;
      if ((work == none && !syncs && !is_opaque && !traits.manages_memory()) || !scope.holds(trace, call))
        continue;
      // A graph is the same token whether or not its nodes were traced.
      const EventKind kind =
          work == none || (is_opaque && has_whole_graphs) ? events_.kind[call] : events_.kind[work];
      const NameId name = events_.name[kind == EventKind::Kernel ? work : call];
      const std::uint64_t key = std::uint64_t{name} << 8U | static_cast<std::uint8_t>(kind);
      reached = std::max({events_.end[call], process.work_done[i], reached});
      tokens_.push_back({.id = ids.try_emplace(key, ids.size() % (1U << CallToken::id_bits)).first->second,
                         .launches = kind == EventKind::Kernel || is_opaque,
                         .uploads = kind == EventKind::Upload,
                         .downloads = kind == EventKind::Download,
                         .waits = syncs,
                         .thread = thread_of_place[events_.place[call]],
                         .ticks = static_cast<std::uint64_t>(reached) >> tick_shift_});
      calls_.push_back(call);
    }
    gather_ranges();
  }

  std::vector<Loop> find() && {
    if (const auto steps = ranges_.find("ProfilerStep"); steps == ranges_.end() || steps->second.empty()) {
      search(0, tokens_.size(), 0);
      if (!are_the_main_part()) loops_.clear();
    } else if (steps->second.size() > 1) {
      // PyTorch's profiler was told where the steps are. Whatever repeats within one is no iteration.
      const Loop of_steps = loops_.emplace_back(loop_of_ranges(steps->first, steps->second));
      search(0, tokens_before(of_steps.issued.front()), 1);
      search(tokens_before(of_steps.issued.back()), tokens_.size(), 1);
      // What repeats beside them may be the layers of a step that the trace cuts, unless it takes longer than
      // they all do.
      std::erase_if(loops_,
                    [&](const Loop& each) { return each.span().length() < of_steps.span().length(); });
    }
    std::ranges::sort(loops_, {}, [](const Loop& each) { return each.issued.front(); });
    for (std::size_t i = 1; i < loops_.size(); ++i) {
      Loop& loop = loops_[i];
      const Loop& before = loops_[i - 1];
      if (tokens_before(loop.issued.front()) < tokens_before(before.issued.back()) ||
          loop.issued[1] < before.issued.back()) {
        loops_.erase(loops_.begin() + static_cast<std::ptrdiff_t>(i--));
      } else if (loop.issued.front() < before.issued.back()) {
        // They share only a pause.
        loop.issued.front() = before.issued.back();
        loop.done.front() = std::clamp(before.done.back(), loop.done[0], loop.done[1]);
      }
    }
    return std::move(loops_);
  }

 private:
  /// What repeats in a small part of a trace, such as the layers of its one step, is not what the trace is
  /// about.
  bool are_the_main_part() const {
    if (loops_.empty()) return false;
    Nanoseconds time = 0;
    std::size_t calls = 0;
    for (const Loop& loop : loops_) {
      time += loop.span().length();
      calls += tokens_before(loop.issued.back()) - tokens_before(loop.issued.front());
    }
    const Nanoseconds all = (tokens_.back().time() - tokens_.front().time()) << tick_shift_;
    // A person who has chosen a range has left out the set-up already.
    if (scope_.is_by_issue()) return 2 * time > process_.reach.length();
    // In a stretch of time, a few calls in a row may be all that there is.
    if (!scope_.is_whole() && 10 * time < scope_.time().length()) return false;
    const auto launches = [](const CallToken& token) { return token.launches; };
    const auto in_all = static_cast<std::size_t>(std::ranges::count_if(tokens_, launches));
    return 3 * time > all || 3 * calls > in_all;
  }

  void gather_ranges() {
    std::unordered_map<NameId, std::vector<Interval>*> by_name;
    for (const EventId id : process_.ranges) {
      const auto [entry, added] = by_name.try_emplace(events_.name[id]);
      if (added) {
        const std::string name = iteration_name(trace_.text(events_.name[id]));
        entry->second = name.empty() ? nullptr : &ranges_[name];
      }
      std::vector<Interval>* own = entry->second;
      const Interval time{events_.start[id], events_.end[id]};
      if (own == nullptr || (!own->empty() && time.start < own->back().end)) continue;
      if (scope_.is_whole() || interval_at(scope_.windows(process_.process), time.start) != none)
        own->push_back(time);
    }
  }

  std::size_t tokens_before(Nanoseconds time) const {
    return calls_.partition_point([&](EventId id) { return events_.start[id] < time; });
  }

  Loop finished(Loop loop) const {
    for (Nanoseconds& time : loop.issued) time = std::max(time, process_.reach.start);
    std::size_t calls = process_.calls_before(trace_, loop.issued.front());
    loop.done.reserve(loop.issued.size());
    for (const Nanoseconds time : loop.issued) {
      while (calls < process_.calls.size() && events_.start[process_.calls[calls]] < time) ++calls;
      loop.done.push_back(calls == 0 ? time : std::max(time, process_.work_done[calls - 1]));
    }
    // Where most iterations would take no time, a kernel outlasts them all, and the host's times count.
    if (2 * std::ranges::count(loop.done, loop.done.back()) > std::ssize(loop.done) + 2)
      loop.done = loop.issued;
    // An iteration that a chosen stretch of time cuts off is not one of its own.
    if (constexpr std::size_t enough = 4; !scope_.is_whole() && !scope_.is_by_issue() &&
                                          loop.done.size() > enough &&
                                          loop.done.back() > scope_.time().reach().end) {
      loop.done.pop_back();
      loop.issued.pop_back();
    }
    // Where the first iteration's first call starts CUDA, the loop begins once it has.
    loop.done.front() = std::clamp(process_.start_up, loop.done[0], loop.done[1]);
    const std::span own = std::span(tokens_)
                              .subspan(0, tokens_before(loop.issued.back()))
                              .subspan(tokens_before(loop.issued.front()));
    loop.launches = std::ranges::any_of(own, [](const CallToken& token) { return token.launches; });
    loop.watched = watched_iterations(trace_, process_, loop);
    measure_iterations(loop);
    return loop;
  }

  Loop loop_of_ranges(const std::string& name, const std::vector<Interval>& instances) const {
    Loop loop{.range = name};
    std::vector<Nanoseconds> calls_between;
    for (const Interval& each : instances) {
      if (!loop.issued.empty())
        calls_between.push_back(
            static_cast<Nanoseconds>(tokens_before(each.start) - tokens_before(loop.issued.back())));
      loop.issued.push_back(each.start);
    }
    // The range may cover only a part of each iteration, so the last goes on for as many calls as is usual.
    const std::size_t last =
        std::min(calls_.size(), tokens_before(instances.back().start) + summarize(calls_between).median);
    loop.issued.push_back(std::max(instances.back().end, last == 0 ? 0 : events_.end[calls_[last - 1]]));
    return finished(std::move(loop));
  }

  Loop loop_of_calls(const std::vector<std::size_t>& starts) const {
    // The host's pause before an iteration's first call, in which it prepares the input, is that iteration's.
    Loop loop;
    std::vector<Nanoseconds> pauses;
    pauses.reserve(starts.size());
    loop.issued.reserve(starts.size());
    for (const std::size_t start : starts) {
      const Nanoseconds before = start == 0 ? 0 : events_.end[calls_[start - 1]];
      const Nanoseconds next = start < calls_.size() ? events_.start[calls_[start]] : before;
      loop.issued.push_back(std::max(std::min(before, next), loop.issued.empty() ? 0 : loop.issued.back()));
      if (start != starts.front() && start != starts.back()) pauses.push_back(next - loop.issued.back());
    }
    Nanoseconds& first = loop.issued.front();
    first = std::max(first, events_.start[calls_[starts.front()]] - summarize(std::move(pauses)).median);
    return finished(std::move(loop));
  }

  /// The range that marks the iterations of a loop in these tokens: one that repeats over most of its calls,
  /// and of several the one that does so about as often as the calls do.
  std::optional<Loop> loop_by_range(std::size_t first, std::size_t end, std::size_t iterations) const {
    const Interval time{first == 0 ? 0 : events_.end[calls_[first - 1]],
                        end == calls_.size() ? trace_.length() + 1 : events_.start[calls_[end]]};
    const std::string* best_name = nullptr;
    std::vector<Interval> best;
    std::pair<double, Nanoseconds> best_score;
    for (const auto& [name, all] : ranges_) {
      const auto from = std::ranges::upper_bound(all, time.start, {}, &Interval::end);
      const auto to = std::ranges::lower_bound(all, time.end, {}, &Interval::start);
      if (to - from < 3) continue;
      const std::size_t covered = std::min(end, tokens_before(std::prev(to)->end)) -
                                  std::min(end, std::max(first, tokens_before(from->start)));
      if (5 * covered < 3 * (end - first) || static_cast<std::size_t>(to - from) > 2 * iterations) continue;
      // A range that covers little of each iteration is one of its parts, and may lie anywhere in it.
      Nanoseconds open = 0;
      for (const Interval& each : std::span(from, to)) open += each.length();
      if (2 * open < std::prev(to)->end - from->start) continue;
      // Of ranges that follow each other in every iteration, the first marks its start.
      const std::pair score(
          std::round(4 * std::abs(std::log(ratio(to - from, static_cast<std::int64_t>(iterations))))),
          from->start);
      if (best_name != nullptr && score >= best_score) continue;
      best_name = &name;
      best.assign(from, to);
      best_score = score;
    }
    return best_name == nullptr ? std::nullopt : std::optional(loop_of_ranges(*best_name, best));
  }

  void search(std::size_t first, std::size_t end, int depth) {
    constexpr int deepest = 2;
    if (first >= end || depth > deepest) return;
    std::vector<std::size_t> starts = find_period(std::span(tokens_).subspan(first, end - first));
    for (std::size_t& start : starts) start += first;
    std::optional<Loop> loop = starts.empty()
                                   ? loop_by_range(first, end, end - first)
                                   : loop_by_range(starts.front(), starts.back(), starts.size() - 1);
    if (!loop && starts.empty()) return;
    if (!loop) loop = loop_of_calls(starts);
    // Beside the first loop that is found, a short one or one that only copies is part of the set-up or the
    // end.
    if (!loops_.empty() && ((!loop->launches && loops_.front().launches) ||
                            10 * loop->steady().length() < loops_.front().steady().length()))
      return;
    const Interval taken{loop->issued.front(), loop->issued.back()};
    loops_.push_back(std::move(*loop));
    search(first, tokens_before(taken.start), depth + 1);
    search(tokens_before(taken.end), end, depth + 1);
  }

  const Trace& trace_;
  const EventColumns& events_;
  const Scope& scope_;
  const ProcessCalls& process_;
  std::uint64_t tick_shift_;  ///< A token's tick is a nanosecond, unless the trace is too long for that.
  std::vector<CallToken> tokens_;
  NarrowColumn<EventId> calls_;  ///< For each token.
  std::map<std::string, std::vector<Interval>> ranges_;
  std::vector<Loop> loops_;
};

}  // namespace

IntervalSet Loop::counted_time() const {
  IntervalSet counted;
  Nanoseconds from = done[warm_up];
  for (const std::size_t index : watched) {
    if (done[index] > from) counted.add({from, done[index]});
    from = done[index + 1];
  }
  if (done.back() > from) counted.add({from, done.back()});
  return counted;
}

std::vector<Nanoseconds> Loop::counted_lengths() const {
  std::vector<Nanoseconds> lengths;
  lengths.reserve(counted());
  for (std::size_t i = warm_up; i < iterations(); ++i) {
    if (counts(i)) lengths.push_back(iteration(i).length());
  }
  return lengths;
}

bool Loop::is_uneven() const {
  return std::abs(mean() / static_cast<double>(std::max<Nanoseconds>(1, time.median)) - 1) > 0.1;
}

std::size_t Loop::typical() const {
  const std::size_t steady_count = iterations() - warm_up;
  const std::size_t from = warm_up + steady_count / 4;
  std::size_t best = from;
  const auto distance = [this](std::size_t index) {
    return std::pair(!counts(index), std::abs(iteration(index).length() - time.median));
  };
  for (std::size_t i = from; i < iterations() - steady_count / 4; ++i) {
    if (distance(i) < distance(best)) best = i;
  }
  return best;
}

std::size_t Loop::slowest() const {
  std::size_t worst = warm_up;
  for (std::size_t i = warm_up; i < iterations(); ++i) {
    if (!counts(worst) || (iteration(i).length() > iteration(worst).length() && counts(i))) worst = i;
  }
  return worst;
}

std::size_t Loop::iteration_at(Nanoseconds moment) const {
  const auto after = static_cast<std::size_t>(std::ranges::upper_bound(done, moment) - done.begin());
  return std::clamp<std::size_t>(after, 1, iterations()) - 1;
}

std::size_t ProcessCalls::calls_before(const Trace& trace, Nanoseconds time) const {
  return std::ranges::lower_bound(calls, time, {}, [&](EventId id) { return trace.columns().start[id]; }) -
         calls.begin();
}

Nanoseconds ProcessCalls::done_by(const Trace& trace, Nanoseconds time) const {
  const std::size_t before = calls_before(trace, time);
  return before == 0 ? time : std::max(time, work_done[before - 1]);
}

std::vector<Loop> find_loops(const Trace& trace, const Dependencies& graph, const Scope& scope,
                             const ProcessCalls& process) {
  return LoopFinder(trace, graph, scope, process).find();
}

}  // namespace copyscope
