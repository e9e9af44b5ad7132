#include "engine/prediction/advice/machine.h"

#include <algorithm>

#include "engine/prediction/advice/conversions.h"
#include "profiling/base/statistics.h"

namespace copyscope {
namespace {

MemoryKind host_memory(const EventColumns& events, EventId transfer) {
  return events.kind[transfer] == EventKind::Upload ? events.source[transfer] : events.target[transfer];
}

/// GB/s of the fastest large transfer of a kind of memory, or 0.
double best_speed(const Trace& trace, bool pinned) {
  const EventColumns& events = trace.columns();
  double best = 0;
  for (EventId id = 0; id < trace.size(); ++id) {
    if (is_transfer(events.kind[id]) && events.bytes[id] >= large_copy &&
        (host_memory(events, id) == MemoryKind::Pinned) == pinned)
      best = std::max(best, ratio(events.bytes[id], events.end[id] - events.start[id]));
  }
  return best;
}

/// The speed of the trace's pinned copies or, with none, of the slowest PCIe link that could have carried its
/// pageable ones.
double inferred_link_speed(const Trace& trace) {
  // derive_profile takes no speed outside these.
  constexpr double slowest = 0.1;
  constexpr double fastest = 2000;
  if (const double pinned = best_speed(trace, true); pinned >= slowest) return std::min(pinned, fastest);
  constexpr double pcie_3 = 12;
  constexpr double pcie_4 = 25;
  constexpr double pcie_5 = 52;
  const double pageable = best_speed(trace, false);
  if (pageable < pcie_3) return pcie_3;
  if (pageable < pcie_4) return pcie_4;
  return std::clamp(pageable, pcie_5, fastest);
}

void note_loaders(const Structure& structure, Machine& machine) {
  const Trace& trace = structure.trace();
  std::vector<bool> is_loader;
  for (const std::string& name : trace.tables().names)
    is_loader.push_back(name.find("DataLoader") != std::string::npos);
  for (const ProcessStructure& process : structure.processes()) {
    IntervalSet time;
    for (const EventId id : process.ranges) {
      if (!is_loader[trace.columns().name[id]]) continue;
      time.add({trace.columns().start[id], trace.columns().end[id]});
      machine.program.loader_uses_gpu =
          machine.program.loader_uses_gpu || structure.first_issue_in(process, id) != none;
    }
    if (!time.intervals().empty()) machine.loading.emplace(process.process, TimeFilter(time));
  }
}

}  // namespace

Machine machine_of(const Structure& structure, const AdviceRequest& request) {
  static const DeviceProfile usual = load_profile(default_profile);
  Machine machine{request.profile ? *request.profile : usual, request.profile.has_value(),
                  facts_of(structure)};
  note_loaders(structure, machine);
  if (machine.program.pytorch) machine.conversions = find_conversions(structure);
  if (request.simulated) machine.expected.tracing = {};
  if (machine.profiled) return machine;
  machine.expected = derive_profile(
      machine.expected, {inferred_link_speed(structure.trace()), std::clamp(request.copy_engines, 1, 2)});
  return machine;
}

DeviceProfile fitted_profile(const Structure& structure, DeviceProfile profile) {
  const Trace& trace = structure.trace();
  const EventColumns& events = trace.columns();
  std::array<std::vector<double>, 2> factors;
  // Copies that met the other direction were slower for that.
  Nanoseconds reach = 0;
  std::vector<double>* last = nullptr;
  for (EventId id = 0; id < trace.size(); ++id) {
    if (!is_transfer(events.kind[id]) || events.bytes[id] < large_copy) continue;
    const bool overlaps = events.start[id] < reach;
    reach = std::max(reach, events.end[id]);
    if (overlaps && last != nullptr) last->pop_back();
    last = nullptr;
    if (overlaps || host_memory(events, id) != MemoryKind::Pinned ||
        (events.call[id] != none && trace.traits(events.call[id]).is_pitched))
      continue;
    const bool up = events.kind[id] == EventKind::Upload;
    last = &factors.at(up ? 0 : 1);
    last->push_back(static_cast<double>(events.end[id] - events.start[id]) /
                    (up ? profile.upload : profile.download).pinned.at(events.bytes[id]));
  }
  for (std::size_t direction = 0; direction < factors.size(); ++direction) {
    std::vector<double>& own = factors.at(direction);
    if (own.empty()) continue;
    const double factor = median_of(std::move(own));
    Curve& pinned = (direction == 0 ? profile.upload : profile.download).pinned;
    const double fixed = pinned.at(1);
    for (auto& [size, time] : pinned.points) time = std::max(1.0, fixed + (time - fixed) * factor);
  }
  return profile;
}

}  // namespace copyscope
