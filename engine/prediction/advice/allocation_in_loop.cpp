#include <algorithm>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

Fix fix_allocation_in_loop(Replay& replay, const Machine& machine) {
  const auto has = [&](const ReplayCall& call, std::string_view word) {
    return call_name(replay, call).find(word) != std::string::npos;
  };
  const auto frees = [&](const ReplayCall& call) { return has(call, "Free") || has(call, "Unregister"); };
  const auto takes = [&](const ReplayCall& call) {
    return has(call, "alloc") || has(call, "Alloc") || has(call, "HostRegister");
  };
  const auto [first, last] = working_calls(replay);
  std::map<std::string_view, std::vector<std::size_t>> by_name;
  std::size_t rounds = 0;
  bool worked = false;
  for (std::size_t i = first; i < last; ++i) {
    const ReplayCall& call = replay.calls[i];
    worked = worked || !call.work.empty();
    if (!call.in_scope || call.removed || !call.work.empty() || has(call, "Async") ||
        !(takes(call) || frees(call)))
      continue;
    by_name[call_name(replay, call)].push_back(i);
    if (frees(call) && std::exchange(worked, false)) ++rounds;
  }
  constexpr std::size_t fewest_rounds = 3;
  if (rounds < fewest_rounds) return {};
  Fix fix;
  double spent = 0;
  std::vector<std::string> names;
  for (const auto& [name, calls] : by_name) {
    if (calls.size() < fewest_rounds) continue;
    // A call that is far longer than its fellows also started a library, which would happen elsewhere.
    std::vector<double> costs;
    for (const std::size_t i : calls) costs.push_back(replay.calls[i].lead + replay.calls[i].tail);
    std::ranges::sort(costs);
    for (const std::size_t i : calls) {
      ReplayCall& call = replay.calls[i];
      const double own = std::min(call.lead + call.tail, 10 * costs[costs.size() / 2]);
      spent += own;
      call.think += call.lead + call.tail - own;
      call.removed = true;
      fix.calls.push_back(i);
    }
    names.emplace_back(name);
  }
  std::ranges::sort(fix.calls);
  fix.title = "Allocate once, outside the loop";
  fix.happened = fmt::format(
      "{} of {} between the GPU's work took {}. Freeing memory also waits for the whole device, which stops "
      "streams from overlapping.",
      counted(std::ssize(fix.calls), "call"), join_words(names, "and"), format_duration(spent));
  fix.change =
      machine.pytorch
          ? "Stop calling torch.cuda.empty_cache() in the loop, and reuse pinned tensors. If the allocator "
            "frees because memory is short, set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."
          : "Allocate the largest size once, for each stream, and reuse it. cudaMallocAsync and "
            "cudaFreeAsync do that for device memory.";
  fix.assumes = "There is room to keep the buffers.";
  fix.one_off = "The first round still allocates.";
  return fix;
}

}  // namespace copyscope
