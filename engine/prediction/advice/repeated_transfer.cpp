#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

Fix fix_repeated_transfer(Replay& replay, const Machine& machine) {
  // Bytes that the program reads back were most likely changed by a kernel, which hashing cannot see.
  std::vector<Interval> read_back;
  for (const ReplayCall& call : replay.calls) {
    const ReplayWork* copy = lone_transfer(call);
    if (copy == nullptr || copy->kind != EventKind::Download || call.event == none) continue;
    if (const auto address = call_detail(replay, call, Detail::SourceAddress))
      read_back.push_back({*address, *address + copy->bytes});
  }
  std::ranges::sort(read_back, {}, &Interval::start);
  IntervalSet addresses;
  for (const Interval& each : read_back) addresses.add(each);
  const TimeFilter changed(addresses);

  Fix fix{.calls = calls_where(replay, [&](const ReplayCall& call) {
            const ReplayWork* copy = lone_transfer(call);
            if (copy == nullptr ||
                call_detail(replay, call, Detail::Repeated) != static_cast<int>(Repeat::InPlace))
              return false;
            const std::int64_t address = call_detail(replay, call, Detail::TargetAddress).value_or(0);
            return !changed.admits({address, address + copy->bytes});
          })};
  if (fix.calls.empty()) return fix;
  for (const std::size_t call : fix.calls) replay.calls[call].removed = true;
  fix.title = "Upload constant data once";
  fix.happened = fmt::format("{} sent {} that the GPU already had.", counted(std::ssize(fix.calls), "upload"),
                             format_size(bytes_of(replay, fix.calls)));
  fix.change = machine.pytorch ? "Move the tensor's .to(device) out of the loop, or make it a buffer of the "
                                 "module with register_buffer."
                               : "Move the upload out of the loop, and keep its device buffer.";
  fix.assumes = "No kernel changes those bytes between the uploads.";
  return fix;
}

}  // namespace copyscope
