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

struct CallsOfPlaces {
  std::vector<std::size_t> count;
  /// Whether the place's thread ever gives the GPU anything, waits for it or manages memory. One that only
  /// looks on, as NCCL's watchdog does by a timer, says nothing of the program's pace.
  std::vector<bool> takes_part;
};

CallsOfPlaces calls_of_places(const Trace& trace, const Dependencies& graph) {
  const EventColumns& events = trace.columns();
  const std::vector<Place>& places = trace.tables().places;
  std::vector<std::size_t> count(places.size());
  std::vector<bool> takes_part(places.size());
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_call(events.kind[id])) continue;
    const std::uint32_t place = events.place[id];
    ++count[place];
    if (takes_part[place]) continue;
    const CallKind kind = trace.traits(id).kind;
    takes_part[place] =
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
  return {std::move(count), std::move(takes_part)};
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
  const std::vector<std::size_t> process_of_place = list_processes();
  in_parallel([&] { gather_calls(process_of_place); }, [&] { gather_other_events(process_of_place); },
              [&] { ranks_ = ranks_of(*trace_); });
  for (ProcessStructure& own : processes_) own.reach.end = own.done_by(*trace_, own.reach.end);
  std::ranges::stable_sort(processes_, std::greater(), [](const ProcessStructure& each) {
    return std::pair(each.has_work, each.gpu_time);
  });
  if (scope_.is_whole() && processes_.size() == 1) processes_.front().reach.end = trace_->length();
  task.reach(0.6);
  parallel_for(processes_.size(), [&](std::size_t i) {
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

std::vector<std::size_t> Structure::list_processes() {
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
  return process_of_place;
}

void Structure::gather_calls(const std::vector<std::size_t>& process_of_place) {
  const EventColumns& events = trace_->columns();
  const CallsOfPlaces places = calls_of_places(*trace_, *graph_);
  // Growing in steps would need twice the memory.
  std::vector<std::size_t> most_calls(processes_.size());
  for (std::size_t place = 0; place < process_of_place.size(); ++place)
    most_calls[process_of_place[place]] += places.count[place];
  for (std::size_t i = 0; i < processes_.size(); ++i) processes_[i].calls.reserve(most_calls[i]);
  std::vector<Nanoseconds> done(processes_.size());
  for (EventId id = 0; id < trace_->size(); ++id) {
    if (!is_call(events.kind[id]) || graph_->is_nested(id)) continue;
    const std::uint32_t place = events.place[id];
    const std::size_t number = process_of_place[place];
    ProcessStructure& own = processes_[number];
    if (!places.takes_part[place] || (!scope_.is_whole() && !own.reach.holds(events.start[id]))) continue;
    const bool counts = !scope_.is_by_issue() || scope_.holds(*trace_, id);
    for (EventId work = counts ? graph_->first_work(id) : none; work != none;
         work = graph_->next_work(work)) {
      const Nanoseconds end = events.end[work];
      done[number] = std::max(done[number], end);
      own.has_work = true;
      if (!trace_->is_communication(work)) own.gpu_time += end - events.start[work];
    }
    own.calls.push_back(id);
    own.work_done.push_back(done[number]);
  }
}

void Structure::gather_other_events(const std::vector<std::size_t>& process_of_place) {
  const EventColumns& events = trace_->columns();
  // These are stored only at the end, as gather_calls writes beside them meanwhile.
  std::vector<Nanoseconds> ends(processes_.size());
  for (EventId id = 0; id < trace_->size(); ++id) {
    const std::size_t number = process_of_place[events.place[id]];
    ends[number] = std::max(ends[number], events.end[id]);
    const EventKind kind = events.kind[id];
    if (kind != EventKind::Range && kind != EventKind::Overhead) continue;
    ProcessStructure& own = processes_[number];
    if (!scope_.is_whole() && !own.reach.holds(events.start[id])) continue;
    if (kind == EventKind::Range) {
      own.ranges.push_back(id);
    } else if (const std::string& name = trace_->text(events.name[id]);
               name == evidence_window || name == looking_at_call) {
      own.watching.push_back(id);
    }
  }
  for (std::size_t i = 0; i < processes_.size() && scope_.is_whole(); ++i) processes_[i].reach.end = ends[i];
}

}  // namespace copyscope
