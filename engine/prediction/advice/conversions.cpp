// A copy to the GPU moves only contiguous data of one type. Given anything else, `aten::copy_` first makes a
// temporary tensor on the CPU, by `aten::to` or `aten::contiguous`, and then calls itself to upload that.
#include "engine/prediction/advice/conversions.h"

#include <utility>

namespace copyscope {
namespace {

/// An operator that has nothing to convert returns at once.
constexpr Nanoseconds least_work = 20 * microsecond;

enum class TensorOperator : std::uint8_t { Other, Copy, Cast, Gather };

TensorOperator operator_called(std::string_view name) {
  const std::string_view stem = range_stem(name);
  if (stem == "aten::copy_") return TensorOperator::Copy;
  if (stem == "aten::to") return TensorOperator::Cast;
  return stem == "aten::contiguous" ? TensorOperator::Gather : TensorOperator::Other;
}

/// For each line at which the recorder's stack showed a conversion, how many times it widens the data.
std::map<NameId, int> converting_lines(const Trace& trace) {
  constexpr std::int64_t widest = 8;
  std::map<NameId, int> lines;
  const DetailColumns& details = trace.details();
  for (std::size_t i = 0; i < details.key.size(); ++i) {
    const EventId call = details.event[i];
    if (details.key[i] != Detail::Converted || trace.traits(call).kind != CallKind::Copy) continue;
    const auto widening = static_cast<int>(
        std::clamp<std::int64_t>(trace.detail(call, Detail::Widened).value_or(1), 1, widest));
    int& least = lines.try_emplace(trace.columns().step[call], widening).first->second;
    least = std::min(least, widening);
  }
  return lines;
}

/// A recording does not show how long a conversion took. It is taken to be the thread's pause before the
/// upload.
void add_recorded_conversions(const Structure& structure, std::map<EventId, Conversion>& found) {
  // A CPU takes no longer than this to convert a byte, even into fresh pages.
  constexpr Nanoseconds slowest = 2;
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  const std::map<NameId, int> lines = converting_lines(trace);
  if (lines.empty()) return;
  for (const ProcessStructure& process : structure.processes()) {
    std::map<std::uint32_t, Nanoseconds> last_ends;
    for (std::size_t i = 0; i + 1 < process.calls.size(); ++i) {
      const EventId call = process.calls[i];
      const Nanoseconds before = std::exchange(last_ends[trace.place(call).thread], events.end[call]);
      const auto line = lines.find(events.step[call]);
      const EventId work = structure.dependencies().first_work(call);
      if (line == lines.end() || work == none || events.kind[work] != EventKind::Upload) continue;
      // With non_blocking=True the cast is made on the GPU, and no sync follows on that line.
      const EventId next = process.calls[i + 1];
      if (events.kind[next] != EventKind::Sync || events.step[next] != events.step[call]) continue;
      const Interval pause{std::max(before, events.start[call] - slowest * events.bytes[work]),
                           events.start[call]};
      if (pause.length() >= least_work) found[call] = {pause, line->second > 1, line->second};
    }
  }
}

}  // namespace

std::map<EventId, Conversion> find_conversions(const Structure& structure) {
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  std::vector<TensorOperator> operators;
  std::ranges::transform(trace.tables().names, std::back_inserter(operators), operator_called);
  std::map<EventId, Conversion> found;
  add_recorded_conversions(structure, found);
  for (const ProcessStructure& process : structure.processes()) {
    std::map<std::uint32_t, EventId> outermost_copies;  // The latest of each thread.
    for (const EventId range : process.ranges) {
      const TensorOperator kind = operators[events.name[range]];
      if (kind == TensorOperator::Other) continue;
      EventId& copy = outermost_copies.try_emplace(trace.place(range).thread, none).first->second;
      const bool is_within = copy != none && events.end[range] <= events.end[copy];
      if (kind == TensorOperator::Copy && !is_within) copy = range;
      const Nanoseconds time = events.end[range] - events.start[range];
      if (kind == TensorOperator::Copy || !is_within || time < least_work) continue;
      const EventId call = structure.first_issue_in(process, copy);
      if (call == none || events.start[call] < events.end[range] ||
          events.kind[structure.dependencies().first_work(call)] != EventKind::Upload)
        continue;
      // Of a cast and a gather before one upload, the longer is the one to mend first.
      if (Conversion& known = found[call]; time > known.time.length())
        known = {{events.start[range], events.end[range]}, kind == TensorOperator::Cast};
    }
  }
  return found;
}

}  // namespace copyscope
