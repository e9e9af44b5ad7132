#include "profiling/structure/structure.h"

#include <array>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "profiling/base/error.h"
#include "profiling/base/parallel.h"

namespace copyscope {
namespace {

/// PyTorch starts CUDA in a call that is too common to be traced. The tracer sets itself up for the new
/// context just then, so its last work before the first real call marks the moment.
Nanoseconds end_of_untraced_start(const Trace& trace, EventId first_call) {
  const EventColumns& events = trace.columns();
  for (EventId id = first_call; id-- > 0;) {
    if (events.kind[id] == EventKind::Overhead && trace.text(events.name[id]) == "tracing" &&
        trace.place(id).process == trace.place(first_call).process &&
        events.end[id] - events.start[id] > millisecond)
      return std::min(events.end[id], events.start[first_call]);
  }
  return 0;
}

/// CUDA starts in the first call that needs it, which then takes far longer than such a call does. A program
/// may ask about its devices first, and start the driver so.
Nanoseconds end_of_start_up(const Trace& trace, const Dependencies& graph,
                            const std::vector<EventId>& calls) {
  constexpr Nanoseconds long_call = 20 * millisecond;
  const EventColumns& events = trace.columns();
  Nanoseconds end = 0;
  int long_starts = 0;
  for (const EventId call : calls) {
    const CallTraits& traits = trace.traits(call);
    const bool is_long = events.end[call] - events.start[call] >= long_call;
    const bool only_starts =
        traits.kind == CallKind::Start || traits.kind == CallKind::Lookup || traits.is_chatter;
    // Pinning much memory is long by itself, so it is start-up only if nothing else has started CUDA.
    const bool is_long_by_itself =
        traits.allocator == Allocator::Pinned || traits.allocator == Allocator::Registered;
    const EventId work = graph.first_work(call);
    if (is_long && events.kind[call] != EventKind::Sync && (long_starts == 0 || !is_long_by_itself))
      end = work == none ? events.end[call] : std::min(events.end[call], events.start[work]);
    long_starts += is_long && traits.kind == CallKind::Start ? 1 : 0;
    if (only_starts || (traits.kind == CallKind::Other && work == none)) continue;
    return std::max(end, end_of_untraced_start(trace, call));
  }
  return end;
}

/// For each place, whether its thread ever gives the GPU anything, waits for it or manages memory. One that
/// only looks on, as NCCL's watchdog does by a timer, says nothing of the program's pace.
std::vector<bool> places_that_take_part(const Trace& trace, const Dependencies& graph) {
  const EventColumns& events = trace.columns();
  const std::vector<Place>& places = trace.tables().places;
  std::vector<bool> takes_part(places.size());
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_call(events.kind[id]) || takes_part[events.place[id]]) continue;
    const CallKind kind = trace.traits(id).kind;
    takes_part[events.place[id]] =
        graph.first_work(id) != none ||
        (kind != CallKind::Other && kind != CallKind::ElapsedTime && kind != CallKind::Lookup);
  }
  std::set<Place> threads;
  std::set<std::uint32_t> processes;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!takes_part[i]) continue;
    threads.insert({places[i].process, places[i].thread});
    processes.insert(places[i].process);
  }
  for (std::size_t i = 0; i < places.size(); ++i)
    takes_part[i] =
        threads.contains({places[i].process, places[i].thread}) || !processes.contains(places[i].process);
  return takes_part;
}

std::string words_on_ranks(const std::vector<Rank>& ranks) {
  if (ranks.empty()) return "The run has no GPU work.";
  if (ranks.size() == 1) return fmt::format("The run has only rank {}.", ranks.front().number);
  const bool has_gaps = ranks.back().number - ranks.front().number >= ranks.size();
  return fmt::format("The run has {} ranks, from {} to {}{}.", ranks.size(), ranks.front().number,
                     ranks.back().number, has_gaps ? ", with gaps" : "");
}

}  // namespace

std::string_view name_of(PhaseKind kind) {
  constexpr std::array<std::string_view, 7> names{"start-up",      "set-up", "warm-up", "loop",
                                                  "between loops", "end",    "work"};
  return names.at(static_cast<std::size_t>(kind));
}

std::vector<Phase> ProcessStructure::phases() const {
  std::vector<Phase> all;
  Nanoseconds reached = reach.start;
  const auto add = [&](PhaseKind kind, Nanoseconds until, std::size_t loop = none) {
    until = std::min(until, reach.end);
    if (until > reached) all.push_back({kind, {std::exchange(reached, until), until}, loop});
  };
  add(PhaseKind::StartUp, start_up);
  std::map<Nanoseconds, std::size_t> in_order;
  for (std::size_t i = 0; i < loops.size(); ++i) in_order[loops[i].issued.front()] = i;
  for (const auto& [start, i] : in_order) {
    add(start == in_order.begin()->first ? PhaseKind::SetUp : PhaseKind::Between, loops[i].span().start);
    add(PhaseKind::WarmUp, loops[i].steady().start, i);
    add(PhaseKind::Loop, loops[i].span().end, i);
  }
  add(loops.empty() ? PhaseKind::Work : PhaseKind::End, reach.end);
  return all;
}

Structure::Structure(std::shared_ptr<const Trace> trace, Subject subject,
                     std::shared_ptr<const Dependencies> graph, const Task& task)
    : trace_(std::move(trace)),
      graph_(std::move(graph)),
      subject_(std::move(subject)),
      scope_(*trace_, subject_) {
  if (!graph_) graph_ = std::make_shared<const Dependencies>(*trace_, task.part(0, 0.5));
  gather_calls();
  task.reach(0.6);
  parallel_for(processes_.size() + 1, [&](std::size_t i) {
    if (i == processes_.size()) {
      ranks_ = ranks_of(*trace_);
      return;
    }
    ProcessStructure& own = processes_[i];
    if (scope_.is_whole()) own.start_up = end_of_start_up(*trace_, *graph_, own.calls);
    own.loops = find_loops(*trace_, *graph_, scope_, own);
    std::ranges::stable_sort(own.loops, std::greater(),
                             [](const Loop& each) { return each.steady().length(); });
    for (const Loop& loop : own.loops) own.start_up = std::min(own.start_up, loop.done.front());
  });
  choose_lead();
  task.reach(1);
}

EventId Structure::first_issue_in(const ProcessStructure& process, EventId range) const {
  const std::size_t end = process.calls_before(*trace_, trace_->columns().end[range]);
  for (std::size_t i = process.calls_before(*trace_, trace_->columns().start[range]); i < end; ++i) {
    const EventId call = process.calls[i];
    if (trace_->place(call).thread == trace_->place(range).thread && graph_->first_work(call) != none)
      return call;
  }
  return none;
}

void Structure::choose_lead() {
  const ProcessStructure& busiest = processes_.front();
  const std::array whole{busiest.start_up, trace_->length() + 1};
  std::span<const Nanoseconds> edges = whole;
  if (!busiest.loops.empty())
    edges = std::span(busiest.loops.front().done).subspan(busiest.loops.front().warm_up);
  lateness_ = lateness_of(*trace_, graph_->collectives(), ranks_, scope_, edges);
  late_ = late_ranks(lateness_, scope_.filter().read({edges.front(), edges.back()}).length());
  straggler_ = straggler_among(lateness_, late_);
  auto lead = std::ranges::find(ranks_, busiest.process, &Rank::process);
  if (straggler_) lead = ranks_.begin() + static_cast<std::ptrdiff_t>(*straggler_);
  if (subject_.rank) {
    lead = std::ranges::find(ranks_, *subject_.rank, &Rank::number);
    if (lead == ranks_.end())
      throw bad_input(fmt::format("There is no rank {}. {}", *subject_.rank, words_on_ranks(ranks_)));
  }
  if (lead == ranks_.end()) return;
  lead_rank_ = lead - ranks_.begin();
  const auto process = std::ranges::find(processes_, lead->process, &ProcessStructure::process);
  std::rotate(processes_.begin(), process, std::next(process));
}

void Structure::gather_calls() {
  const EventColumns& events = trace_->columns();
  std::map<std::uint32_t, std::size_t> numbers;
  std::vector<std::size_t> process_of_place;
  for (const Place& place : trace_->tables().places)
    process_of_place.push_back(numbers.try_emplace(place.process, numbers.size()).first->second);
  processes_.resize(std::max<std::size_t>(1, numbers.size()));
  for (const auto& [process, number] : numbers) {
    const std::vector<Interval>& windows = scope_.windows(process);
    processes_[number].process = process;
    if (!windows.empty()) processes_[number].reach = {windows.front().start, windows.back().end};
  }
  // Growing in steps would need twice the memory.
  std::vector<std::size_t> most_calls(processes_.size());
  std::vector<bool> takes_part;
  in_parallel([&] { takes_part = places_that_take_part(*trace_, *graph_); },
              [&] {
                for (EventId id = 0; id < trace_->size(); ++id) {
                  if (is_call(events.kind[id])) ++most_calls[process_of_place[events.place[id]]];
                }
              });
  for (std::size_t i = 0; i < processes_.size(); ++i) processes_[i].calls.reserve(most_calls[i]);
  for (EventId id = 0; id < trace_->size(); ++id) {
    ProcessStructure& own = processes_[process_of_place[events.place[id]]];
    if (scope_.is_whole()) {
      own.reach.end = std::max(own.reach.end, events.end[id]);
    } else if (events.start[id] < own.reach.start || events.start[id] >= own.reach.end) {
      continue;
    }
    if (events.kind[id] == EventKind::Range) own.ranges.push_back(id);
    if (events.kind[id] == EventKind::Overhead && (trace_->text(events.name[id]) == evidence_window ||
                                                   trace_->text(events.name[id]) == looking_at_call))
      own.watching.push_back(id);
    if (!is_call(events.kind[id]) || graph_->is_nested(id) || !takes_part[events.place[id]]) continue;
    Nanoseconds done = own.work_done.empty() ? 0 : own.work_done.back();
    const bool counts = !scope_.is_by_issue() || scope_.holds(*trace_, id);
    for (EventId work = counts ? graph_->first_work(id) : none; work != none;
         work = graph_->next_work(work)) {
      done = std::max(done, events.end[work]);
      own.has_work = true;
      if (!trace_->is_communication(work)) own.gpu_time += events.end[work] - events.start[work];
    }
    own.calls.push_back(id);
    own.work_done.push_back(done);
  }
  for (ProcessStructure& own : processes_) own.reach.end = own.done_by(*trace_, own.reach.end);
  std::ranges::stable_sort(processes_, std::greater(), [](const ProcessStructure& each) {
    return std::pair(each.has_work, each.gpu_time);
  });
  if (scope_.is_whole() && processes_.size() == 1) processes_.front().reach.end = trace_->length();
}

}  // namespace copyscope
