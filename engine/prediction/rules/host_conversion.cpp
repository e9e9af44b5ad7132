#include "engine/prediction/rules/rule.h"

namespace copyscope {
namespace {

/// The temporary tensor is freed after the upload's sync. glibc gives a large one back to the system.
edit::ShortenPause release_after(const std::vector<ReplayCall>& calls, std::size_t upload) {
  constexpr Bytes always_unmapped = 32 * mebibyte;
  constexpr double unmapping_speed = 10;  // In GB/s.
  const Bytes bytes = calls[upload].work.front().bytes;
  if (bytes < always_unmapped || upload + 2 >= calls.size() || !calls[upload + 1].work.empty())
    return {upload, 0};
  return {upload + 2, static_cast<double>(bytes) / unmapping_speed};
}

}  // namespace

std::vector<Candidate> detect_host_conversion(const RuleInput& search) {
  const std::map<EventId, Conversion>& conversions = search.machine.conversions;
  Candidate cast{Form::CastOnDevice};
  Candidate contiguous{Form::KeepContiguous};
  for (const std::size_t i : search.calls_where([&](const ReplayCall& call) {
         return !call.is_converted && lone_transfer(call) != nullptr && conversions.contains(call.event);
       })) {
    const std::vector<ReplayCall>& calls = search.replay.calls;
    const Conversion& conversion = conversions.at(calls[i].event);
    // Calls that issue nothing may come between the conversion and its upload.
    std::size_t paused = i;
    for (std::size_t after = i; after > 0 && calls[after - 1].time.start >= conversion.time.end; --after) {
      if (calls[after - 1].thread == calls[i].thread) paused = after - 1;
    }
    const edit::ShortenPause pause{paused, static_cast<double>(conversion.time.length())};
    (conversion.is_cast ? cast : contiguous)
        .edits.emplace_back(
            edit::DropConversion{i, pause, conversion.is_cast, conversion.widening, release_after(calls, i)});
  }
  return {cast, contiguous};
}

}  // namespace copyscope
