#include "engine/prediction/advice/doubts.h"

#include "profiling/structure/coverage.h"

namespace copyscope {

std::optional<Doubt> doubt_about(const Structure& structure, const Advice& advice, double hidden_share) {
  // With this share of the time unexplained, a fix could hide in it.
  constexpr double much = 0.2;
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  const ProcessStructure& lead = structure.lead();
  const Interval time = advice.has_loops
                            ? lead.loops.front().steady()
                            : Interval{std::max(lead.start_up, lead.reach.start), lead.reach.end};
  const TimeFilter& filter = structure.scope().filter();
  Union busy;
  Union communication;
  Union unsized;
  std::int64_t work = 0;
  std::int64_t without_calls = 0;
  const EventId end = trace.started_before(time.end + 1);
  for (EventId id = 0; id < end; ++id) {
    if (!is_gpu_work(events.kind[id]) || events.end[id] < time.start || !structure.scope().holds(trace, id))
      continue;
    const Interval own = filter.read({events.start[id], events.end[id]});
    ++work;
    without_calls += events.call[id] == none && trace.place(id).stream != none ? 1 : 0;
    busy.add(own);
    if (is_transfer(events.kind[id]) && events.bytes[id] == unknown_bytes) unsized.add(own);
    if (trace.is_communication(id)) communication.add(own);
  }
  const Nanoseconds length = filter.read(time).length();
  // Without calls, every pause on a stream looks like hidden work.
  if (work > 0 && ratio(without_calls, work) > much) return Doubt::NoCalls;
  if (hidden_share > much) return Doubt::HiddenWork;
  if (work == 0) return Doubt::NoWork;
  if (advice.lacks_records) return Doubt::MissingRecords;
  if (ratio(communication.length, length) > much) return Doubt::Communication;
  if (ratio(unsized.length, length) > much) return Doubt::UnknownSizes;
  constexpr double mostly_idle = 0.5;
  // The GPU is not idle for the tracer's time when there is no tracer.
  const Nanoseconds untraced =
      std::max(busy.length, length - (advice.unchanged.time - advice.unchanged.own_time()));
  if (advice.is_program && ratio(busy.length, untraced) < mostly_idle) return Doubt::IdleOnce;
  return std::nullopt;
}

void note_pinning(const Structure& structure, Advice& advice) {
  const Trace& trace = structure.trace();
  const ProcessStructure& lead = structure.lead();
  if (!structure.scope().is_whole() || lead.work_done.empty()) return;
  Nanoseconds at_start = 0;
  Nanoseconds at_end = 0;
  for (std::size_t i = 0; i < lead.calls.size(); ++i) {
    const EventId call = lead.calls[i];
    const Allocator allocator = trace.traits(call).allocator;
    if (allocator != Allocator::Pinned && allocator != Allocator::Registered) continue;
    const Nanoseconds time =
        std::max<Nanoseconds>(0, trace.columns().end[call] - std::max(advice.is_program ? lead.start_up : 0,
                                                                      trace.columns().start[call]));
    if (lead.work_done[i] == 0) at_start += time;
    if (lead.work_done[i] == lead.work_done.back()) at_end += time;
  }
  constexpr double worth_a_note = 0.2;
  if (lead.work_done.back() == 0 || ratio(at_start + at_end, trace.length()) <= worth_a_note) return;
  advice.pinning_at_start = at_start;
  advice.unpinning_at_end = at_end;
}

}  // namespace copyscope
