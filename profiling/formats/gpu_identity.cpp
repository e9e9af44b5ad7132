#include "profiling/formats/gpu_identity.h"

#include <set>

namespace copyscope {
namespace {

/// A device as one process of one part names it.
struct NamedGpu {
  std::size_t part = 0;
  Place place{};
};

std::set<Place> devices_in(const Trace& trace) {
  std::set<Place> devices;
  for (const Place& place : trace.tables().places) {
    if (place.device != none) devices.insert({.process = place.process, .device = place.device});
  }
  return devices;
}

std::set<Place> ends_of_peer_copies(const Trace& trace) {
  std::set<Place> devices;
  const DetailColumns& details = trace.details();
  for (std::size_t i = 0; i < details.key.size(); ++i) {
    if (details.key[i] == Detail::FromDevice || details.key[i] == Detail::ToDevice)
      devices.insert({.process = trace.place(details.event[i]).process,
                      .device = static_cast<std::uint32_t>(details.value[i])});
  }
  return devices;
}

class GpuSorter {
 public:
  GpuSorter(const std::vector<TracePart>& parts, const std::vector<PartCollectives>& collectives)
      : parts_(parts), collectives_(collectives) {}

  /// The position of its physical GPU among those that have been seen.
  std::size_t find(const NamedGpu& gpu) {
    const std::map<Place, std::int64_t>& identities = parts_[gpu.part].trace.tables().identities;
    if (const auto known = identities.find(gpu.place); known != identities.end())
      return identified_[number_of(gpu)] = among(by_identity_, known->second, gpu);
    // Within one file a number means one GPU. Between files it may, unless they are of different machines.
    if (const auto same = in_part_.find({gpu.part, gpu.place.device}); same != in_part_.end())
      return same->second;
    const std::size_t next = gpus_.size();
    std::size_t found = among(by_number_, number_of(gpu), gpu);
    if (found != next && are_apart(gpus_[found], gpu)) {
      found = next;
      gpus_.push_back(gpu);
    }
    return in_part_[{gpu.part, gpu.place.device}] = found;
  }

  /// The same for a GPU that its process only copies to or from. No work of its own tells it apart, so it is
  /// the one of that number on the same machine.
  std::size_t find_far_end(const NamedGpu& gpu) {
    if (parts_[gpu.part].trace.tables().identities.contains(gpu.place) ||
        in_part_.contains({gpu.part, gpu.place.device}))
      return find(gpu);
    const auto known = identified_.find(number_of(gpu));
    return known != identified_.end() ? known->second : among(by_number_, number_of(gpu), gpu);
  }

  /// The physical GPUs, each as the first process that had it named it.
  const std::vector<NamedGpu>& gpus() const { return gpus_; }

 private:
  using Number = std::pair<std::int64_t, std::uint32_t>;  ///< A machine, and a device on it.

  Number number_of(const NamedGpu& gpu) const {
    const std::map<Place, std::int64_t>& identities = parts_[gpu.part].trace.tables().identities;
    const auto machine = identities.find({.process = gpu.place.process});
    return {machine == identities.end() ? 0 : machine->second, gpu.place.device};
  }

  template <class Key>
  std::size_t among(std::map<Key, std::size_t>& known, const std::type_identity_t<Key>& key,
                    const NamedGpu& gpu) {
    const auto [entry, added] = known.try_emplace(key, gpus_.size());
    if (added) gpus_.push_back(gpu);
    return entry->second;
  }

  /// When the GPU ran compute kernels, on the clock of the part `base`.
  IntervalSet compute_of(const NamedGpu& gpu, std::size_t base) const {
    const Trace& trace = parts_[gpu.part].trace;
    const EventColumns& events = trace.columns();
    constexpr Nanoseconds farthest = Nanoseconds{1} << 60;
    const Nanoseconds shift = std::clamp(
        static_cast<Nanoseconds>(static_cast<std::uint64_t>(parts_[gpu.part].start) - parts_[base].start),
        -farthest, farthest);
    IntervalSet time;
    for (EventId id = 0; id < trace.size(); ++id) {
      if (events.kind[id] == EventKind::Kernel && trace.place(id).device == gpu.place.device &&
          !trace.is_communication(id))
        time.add({events.start[id] + shift, events.end[id] + shift});
    }
    return time;
  }

  /// Processes take turns on one GPU. So two are on different GPUs if their kernels run at once, or their
  /// collectives end at once.
  bool are_apart(const NamedGpu& first, const NamedGpu& other) {
    constexpr Nanoseconds ends_together = 200 * microsecond;
    constexpr double share_at_once = 0.2;
    const std::optional<EndOffset> ends = collectives_[other.part].offset_from(collectives_[first.part]);
    if (ends && std::abs(ends->median) + ends->spread < ends_together) return true;
    const auto [entry, added] = compute_.try_emplace({first.part, first.place.device});
    auto& [clock, length] = entry->second;
    if (added) {
      const IntervalSet time = compute_of(first, first.part);
      entry->second = {TimeFilter(time), time.length()};
    }
    const IntervalSet own = compute_of(other, first.part);
    Nanoseconds at_once = 0;
    for (const Interval time : own.intervals()) at_once += length == 0 ? 0 : clock.read(time).length();
    return ratio(at_once, std::min(length, own.length())) > share_at_once;
  }

  const std::vector<TracePart>& parts_;
  const std::vector<PartCollectives>& collectives_;
  std::vector<NamedGpu> gpus_;
  std::map<std::int64_t, std::size_t> by_identity_;
  std::map<Number, std::size_t> identified_;  ///< Those with an identity, by their numbers.
  std::map<Number, std::size_t> by_number_;   ///< Those without one.
  // These two are keyed by a part and a device.
  std::map<std::pair<std::size_t, std::uint32_t>, std::size_t> in_part_;
  std::map<std::pair<std::size_t, std::uint32_t>, std::pair<TimeFilter, Nanoseconds>> compute_;
};

}  // namespace

void number_gpus(std::vector<TracePart>& parts, const std::vector<PartCollectives>& collectives) {
  GpuSorter sorter(parts, collectives);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (const Place& place : devices_in(parts[part].trace))
      parts[part].devices[place] = static_cast<std::uint32_t>(sorter.find({part, place}));
  }
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (const Place& place : ends_of_peer_copies(parts[part].trace)) {
      if (!parts[part].devices.contains(place))
        parts[part].devices[place] = static_cast<std::uint32_t>(sorter.find_far_end({part, place}));
    }
  }
  std::set<std::uint32_t> numbers;
  for (const NamedGpu& gpu : sorter.gpus()) numbers.insert(gpu.place.device);
  if (numbers.size() < sorter.gpus().size()) return;
  for (TracePart& part : parts) {
    for (auto& [place, number] : part.devices) number = sorter.gpus()[number].place.device;
  }
}

}  // namespace copyscope
