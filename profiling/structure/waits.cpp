#include "profiling/structure/waits.h"

#include <algorithm>

namespace copyscope {
namespace {

/// Work that starts this soon after it could was not kept waiting by its engine.
constexpr Nanoseconds prompt_start = 5 * microsecond;

std::uint32_t engine_number(EventKind kind) {
  return is_transfer(kind) ? static_cast<std::uint32_t>(kind) : 2;
}

/// A call that records a CUDA event in a stream, or makes the stream wait for one.
struct EventMark {
  EventId call = none;
  EventId record = none;  ///< For a wait, the call that it awaits.
  std::size_t stream = 0;
  EventId before = none;  ///< The stream's work on either side of it.
  EventId after = none;
};

struct MarkedStream {
  std::vector<std::size_t> marks;
  std::size_t passed = 0;
  EventId last = none;
  EventId awaited = none;  ///< The latest work that its waits so far stand for.
};

}  // namespace

std::optional<Nanoseconds> issue_time(const Trace& trace, EventId work) {
  const EventColumns& events = trace.columns();
  const EventId call = events.call[work];
  if (call == none) return std::nullopt;
  return events.end[call] <= events.start[work] ? events.end[call]
                                                : std::min(events.start[call], events.start[work]);
}

WaitIndex::WaitIndex(const Trace& trace, const Task& task) : trace_(trace) {
  checkpoints_.emplace_back(assign_slots(), none);
  stride_ = std::max<std::size_t>(1024, 16 * checkpoints_.front().size());
  follow_events();
  Walk walk(*this);
  for (EventId id = 0; id < trace.size(); ++id) {
    task.reach(id, trace.size());
    if (id == checkpoints_.size() * stride_) checkpoints_.push_back(walk.latest_);
    if (is_gpu_work(trace.columns().kind[id])) walk.pass(id);
  }
}

std::size_t WaitIndex::assign_slots() {
  std::uint32_t count = 0;
  std::map<Place, std::uint32_t> shared;
  const auto slots_of = [&](const Place& key, std::uint32_t size) {
    const auto [entry, added] = shared.try_emplace(key, count);
    if (added) count += size;
    return entry->second;
  };
  for (const Place& place : trace_.tables().places) {
    Slots& slots = slots_.emplace_back();
    slots.engines = slots_of({.process = none, .device = place.device}, 3);
    if (place.stream == none) continue;
    slots.stream = count++;
    const StreamOrder order = trace_.stream_order(place).value_or(StreamOrder::NonBlocking);
    if (order == StreamOrder::NonBlocking) continue;
    const std::uint32_t pair = slots_of({.process = place.process, .thread = 0, .device = place.device}, 2);
    slots.holds_up = pair + (order == StreamOrder::Legacy ? 0 : 1);
    slots.held_by = pair + (order == StreamOrder::Legacy ? 1 : 0);
  }
  return count;
}

EventId WaitIndex::later(EventId a, EventId b) const {
  return a == none || (b != none && trace_.columns().end[b] >= trace_.columns().end[a]) ? b : a;
}

void WaitIndex::follow_events() {
  std::map<Place, std::size_t> stream_numbers;
  std::vector<std::size_t> stream_of_place;
  for (const Place& place : trace_.tables().places) {
    const Place key{.process = place.process, .stream = place.stream};
    stream_of_place.push_back(stream_numbers.try_emplace(key, stream_numbers.size()).first->second);
  }
  const EventColumns& events = trace_.columns();
  std::vector<MarkedStream> streams(stream_numbers.size());
  std::vector<EventMark> marks;
  for (std::size_t i = 0; i < trace_.details().event.size(); ++i) {
    const EventId call = trace_.details().event[i];
    if (trace_.details().key[i] != Detail::CudaEvent || events.kind[call] != EventKind::Call) continue;
    const std::size_t stream = stream_of_place[events.place[call]];
    streams[stream].marks.push_back(marks.size());
    marks.push_back({call, static_cast<EventId>(trace_.detail(call, Detail::Awaits).value_or(none)), stream});
  }
  if (marks.empty()) return;

  const auto pass_marks = [&](MarkedStream& stream, EventId call, EventId work) {
    for (; stream.passed < stream.marks.size() && marks[stream.marks[stream.passed]].call < call;
         ++stream.passed) {
      marks[stream.marks[stream.passed]].before = stream.last;
      marks[stream.marks[stream.passed]].after = work;
    }
    stream.last = work;
  };
  for (EventId id = 0; id < trace_.size(); ++id) {
    if (events.call[id] != none) pass_marks(streams[stream_of_place[events.place[id]]], events.call[id], id);
  }
  for (MarkedStream& stream : streams) pass_marks(stream, none, none);

  // A record stands for its stream's last work, and for whatever that stream has been made to wait for.
  for (EventMark& mark : marks) {
    MarkedStream& stream = streams[mark.stream];
    const auto record = std::ranges::lower_bound(marks, mark.record, {}, &EventMark::call);
    if (record == marks.end() || record->call != mark.record) {
      mark.before = later(mark.before, stream.awaited);
    } else if (record->before != none) {
      stream.awaited = later(stream.awaited, record->before);
      if (mark.after != none) event_waits_.emplace_back(mark.after, record->before);
    }
  }
  std::ranges::sort(event_waits_);
}

Wait WaitIndex::of(EventId work) const {
  Walk walk(*this, work / stride_);
  for (auto id = static_cast<EventId>(work / stride_ * stride_); id < work; ++id) {
    if (is_gpu_work(trace_.columns().kind[id])) walk.pass(id);
  }
  return walk.wait_of(work);
}

void WaitIndex::Walk::pass(EventId work) {
  const EventColumns& events = index_.trace_.columns();
  const Slots& slots = index_.slots_[events.place[work]];
  for (const std::uint32_t slot :
       {slots.stream, slots.holds_up, slots.engines + engine_number(events.kind[work])}) {
    if (slot != none) latest_[slot] = index_.later(latest_[slot], work);
  }
}

Wait WaitIndex::Walk::wait_of(EventId work) const {
  const EventColumns& events = index_.trace_.columns();
  const Slots& slots = index_.slots_[events.place[work]];
  // Of work with no call, all that is known is that it was ready when it started.
  Nanoseconds ready = issue_time(index_.trace_, work).value_or(events.start[work] - prompt_start);
  Wait wait;
  const auto consider = [&](WaitReason reason, EventId blocker) {
    if (blocker == none || blocker == work || events.end[blocker] <= ready) return;
    wait = {reason, blocker};
    ready = events.end[blocker];
  };
  if (slots.stream != none) consider(WaitReason::Stream, latest_[slots.stream]);
  const auto& awaited = index_.event_waits_;
  for (auto each = std::ranges::lower_bound(awaited, std::pair(work, EventId{0}));
       each != awaited.end() && each->first == work; ++each)
    consider(WaitReason::Event, each->second);
  if (slots.held_by != none) consider(WaitReason::DefaultStream, latest_[slots.held_by]);
  if (events.start[work] - ready > prompt_start)
    consider(WaitReason::Engine, latest_[slots.engines + engine_number(events.kind[work])]);
  return wait;
}

}  // namespace copyscope
