#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/prediction/advice/rule.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

constexpr double idle_pause = 100 * microsecond;

/// The host's own time within the ranges of PyTorch's DataLoader.
Fix load_ahead(Replay& replay) {
  const EventColumns& events = replay.trace->columns();
  std::vector<bool> is_loader;
  std::ranges::transform(
      replay.trace->tables().names, std::back_inserter(is_loader),
      [](const std::string& name) { return name.find("DataLoader") != std::string::npos; });
  std::map<Place, IntervalSet> loading;
  for (EventId id = 0; id < replay.trace->size(); ++id) {
    if (events.kind[id] == EventKind::Range && is_loader[events.name[id]])
      loading[{replay.trace->place(id).process}].add({events.start[id], events.end[id]});
  }
  Fix fix;
  double spent = 0;
  for (const auto& [process, time] : loading) {
    const TimeFilter within(time);
    for (const std::size_t i : calls_where(replay, [](const ReplayCall&) { return true; })) {
      ReplayCall& call = replay.calls[i];
      if (replay.threads[call.thread].process != process.process) continue;
      const auto saved =
          std::min(call.think,
                   static_cast<double>(
                       within.read({call.time.start - std::llround(call.think), call.time.start}).length()));
      call.think -= saved;
      spent += saved;
      if (saved >= idle_pause) fix.calls.push_back(i);
    }
  }
  std::ranges::sort(fix.calls);
  fix.title = "Load the data while the GPU works";
  fix.happened = fmt::format("The host spent {} in the DataLoader, and the GPU ran out of work.",
                             format_duration(spent));
  fix.change =
      "Give the DataLoader num_workers above 0, or more of them, and persistent_workers=True, until its "
      "__next__ no longer waits. Move heavy transforms to the GPU.";
  fix.assumes = "There are enough cores for the workers to keep up.";
  return fix;
}

/// The host's own work between calls. Only what recurs counts: one long pause is set-up.
Fix shorten_pauses(Replay& replay, const Machine& machine) {
  constexpr std::size_t fewest = 3;
  const auto own_time = [](const ReplayCall& call) { return call.think - call.faults.time; };
  const auto [first, last] = working_calls(replay);
  Fix fix;
  std::vector<double> pauses;
  for (std::size_t i = first + 1; i <= last; ++i) {
    if (!replay.calls[i].in_scope || own_time(replay.calls[i]) < idle_pause || replay.calls[i].prefetched > 0)
      continue;
    fix.calls.push_back(i);
    pauses.push_back(own_time(replay.calls[i]));
  }
  if (pauses.size() < fewest) return {};
  std::ranges::sort(pauses, std::greater());
  const double usual = pauses[fewest - 1];
  // The loop's first round has its pause before any work.
  if (first > 0 && own_time(replay.calls[first]) >= usual / 2) fix.calls.insert(fix.calls.begin(), first);
  double spent = 0;
  std::map<std::size_t, double> was;
  for (const std::size_t i : fix.calls) {
    ReplayCall& call = replay.calls[i];
    const double saved = own_time(call) > 2 * usual ? usual : own_time(call);
    was[i] = saved;
    call.think -= saved;
    spent += saved;
  }
  // The long pauses are the evidence.
  std::erase_if(fix.calls, [&](std::size_t i) { return was[i] < usual / 4; });
  fix.title = "Prepare the data while the GPU works";
  fix.happened = fmt::format(
      "The host spent {} on its own work between CUDA calls, in pauses of up to about {}, and the GPU ran "
      "out of work.",
      format_duration(spent), format_duration(usual));
  fix.change =
      machine.pytorch
          ? "See what Python does in these pauses; profile with with_stack=True. Do it ahead, on other "
            "threads or once before the loop, or move it to the GPU."
          : "Prepare the next inputs on other threads, ahead of their use, or move that work to the GPU.";
  fix.assumes = "That work can be done ahead, or on enough threads to keep up.";
  return fix;
}

/// Long rows of launches become one, as in a graph.
Fix launch_as_graphs(Replay& replay, const Machine& machine) {
  constexpr std::size_t shortest_row = 16;
  constexpr double dispatch = 100 * microsecond;
  Fix fix;
  std::vector<std::size_t> row;
  const auto end_row = [&] {
    if (row.size() >= shortest_row) fix.calls.insert(fix.calls.end(), row.begin() + 1, row.end());
    row.clear();
  };
  for (const std::size_t i : calls_where(
           replay, [&](const ReplayCall& call) { return !call.work.empty() || is_sync(replay, call); })) {
    const ReplayCall& call = replay.calls[i];
    const bool launches = call.work.size() == 1 && call.work.front().engine() == Engine::Compute;
    if (!launches || call.think + call.lead > dispatch) end_row();
    if (launches) row.push_back(i);
  }
  end_row();
  for (const std::size_t i : fix.calls)
    replay.calls[i].think = replay.calls[i].lead = replay.calls[i].tail = 0;
  fix.title = "Launch the kernels as a graph";
  fix.happened = fmt::format("The host takes longer to launch {} than the GPU takes to run them.",
                             counted(std::ssize(fix.calls), "short kernel"));
  fix.change = machine.pytorch ? "Use torch.compile(mode=\"reduce-overhead\"), or capture the step with "
                                 "torch.cuda.graph. A larger batch also helps."
                               : "Capture the launches in a CUDA graph and launch that, or fuse the kernels.";
  fix.assumes = "The same kernels run each time, and the host does nothing else between them.";
  fix.one_off = "The graph must be captured and built once.";
  return fix;
}

}  // namespace

Fix fix_host_starved(Replay& replay, const Machine& machine) {
  std::array edits{replay, replay, replay};
  std::array fixes{load_ahead(edits[0]), shorten_pauses(edits[1], machine),
                   launch_as_graphs(edits[2], machine)};
  const double before = play(replay).time;
  std::array<double, 3> worth{};
  for (std::size_t i = 0; i < edits.size(); ++i)
    worth.at(i) = fixes.at(i).calls.empty() ? -1 : before - play(edits.at(i)).time;
  // The DataLoader's pauses are among all pauses, and knowing the cause is worth more.
  worth[0] *= 2;
  const auto best = static_cast<std::size_t>(std::ranges::max_element(worth) - worth.begin());
  replay = std::move(edits.at(best));
  return fixes.at(best);
}

}  // namespace copyscope
