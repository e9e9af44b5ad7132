#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

Fix fix_page_faults(Replay& replay, const Machine& /*machine*/) {
  const MemoryProfile& memory = replay.profile.memory;
  const auto name_of_work = [&](const ReplayWork& work) { return replay.trace->columns().name[work.event]; };
  std::map<NameId, double> unfaulted;
  for (const ReplayCall& call : replay.calls) {
    for (const ReplayWork& work : call.work) {
      if (work.kind == EventKind::Kernel && work.faults.bytes == 0)
        unfaulted[name_of_work(work)] = work.duration;
    }
  }
  Fix fix{.calls = calls_where(replay, [](const ReplayCall& call) {
            return call.faults.bytes > 0 || std::ranges::any_of(call.work, [](const ReplayWork& work) {
                     return work.faults.bytes > 0;
                   });
          })};
  Faults all;
  const auto take = [&](Faults& faults) {
    all = {all.bytes + faults.bytes, all.time + faults.time};
    return std::exchange(faults, {});
  };
  for (const std::size_t i : fix.calls) {
    ReplayCall& call = replay.calls[i];
    if (const Faults faults = take(call.faults); faults.bytes > 0) {
      call.think -= std::max(0.0, faults.time - memory.prefetch_back.at(faults.bytes));
      call.prefetched = faults.bytes;
    }
    std::vector<ReplayWork> with_prefetches;
    for (ReplayWork& work : call.work) {
      if (const Faults faults = take(work.faults); faults.bytes > 0) {
        with_prefetches.push_back({.kind = EventKind::Upload,
                                   .memory = MemoryKind::Managed,
                                   .bytes = faults.bytes,
                                   .stream = work.stream,
                                   .duration = memory.prefetch.at(faults.bytes),
                                   .launch = work.launch});
        // It computed between its faults too, which another launch of the same kernel shows.
        const double least =
            std::max(work.duration - faults.time, replay.profile.kernel.sweep.at(faults.bytes));
        const auto same = unfaulted.find(name_of_work(work));
        work.duration =
            std::min(work.duration, same == unfaulted.end() ? least : std::max(least, same->second));
      }
      with_prefetches.push_back(std::move(work));
    }
    call.work = std::move(with_prefetches);
  }
  fix.title = "Prefetch the managed memory";
  fix.happened = fmt::format(
      "{} of managed memory moved a few pages at a time, as kernels or the host touched it. That took {}.",
      format_size(all.bytes), format_duration(all.time));
  fix.change =
      "Call cudaMemPrefetchAsync on the kernel's stream before it, and to the host before the host reads. Or "
      "use device memory and copy it.";
  fix.assumes = "The program knows which pages it will touch, and they fit on the GPU.";
  return fix;
}

}  // namespace copyscope
