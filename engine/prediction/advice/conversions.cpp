// A copy to the GPU moves only contiguous data of one type. Given anything else, `aten::copy_` first makes a
// temporary tensor on the CPU, by `aten::to` or `aten::contiguous`, and then calls itself to upload that.
#include "engine/prediction/advice/conversions.h"

namespace copyscope {
namespace {

enum class TensorOperator : std::uint8_t { Other, Copy, Cast, Gather };

TensorOperator operator_called(std::string_view name) {
  const std::string_view stem = range_stem(name);
  if (stem == "aten::copy_") return TensorOperator::Copy;
  if (stem == "aten::to") return TensorOperator::Cast;
  return stem == "aten::contiguous" ? TensorOperator::Gather : TensorOperator::Other;
}

}  // namespace

std::map<EventId, Conversion> find_conversions(const Structure& structure) {
  // An operator that has nothing to convert returns at once.
  constexpr Nanoseconds least_work = 20 * microsecond;
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  std::vector<TensorOperator> operators;
  std::ranges::transform(trace.tables().names, std::back_inserter(operators), operator_called);
  std::map<EventId, Conversion> found;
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
