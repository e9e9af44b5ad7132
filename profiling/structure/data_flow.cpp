#include "profiling/structure/data_flow.h"

#include <set>
#include <utility>

#include <fmt/core.h>

namespace copyscope {

/// Follows the calls that have addresses, in the order in which they were made.
class DataWalk {
 public:
  DataWalk(const Trace& trace, DataFlow& flow) : trace_(trace), events_(trace.columns()), flow_(flow) {}

  void run() {
    const DetailColumns& details = trace_.details();
    std::vector<EventId> calls;
    for (std::size_t i = 0; i < details.key.size(); ++i) {
      const Detail key = details.key[i];
      const bool is_address =
          key == Detail::SourceAddress || key == Detail::TargetAddress || key == Detail::PointsAt;
      const EventId call = details.event[i];
      if (is_address && is_call(events_.kind[call]) && (calls.empty() || calls.back() != call))
        calls.push_back(call);
    }
    if (std::ranges::any_of(calls, [this](EventId call) { return !trace_.traits(call).manages_memory(); }))
      find_work();
    for (const EventId call : calls) follow(call);
    name_buffers();
  }

 private:
  using Address = std::pair<std::uint32_t, std::int64_t>;  ///< With its process.
  using Origin = std::tuple<std::uint32_t, NameId, Bytes, Allocator>;

  struct Allocation {
    Bytes bytes = 0;
    std::uint32_t buffer = none;
  };
  struct Transfer {
    Bytes bytes = 0;
    std::size_t use = 0;
  };

  void find_work() {
    first_work_.assign(trace_.size(), none);
    for (EventId id = trace_.size(); id-- > 0;) {
      if (events_.call[id] != none) first_work_[events_.call[id]] = id;
    }
  }

  /// Nothing for a value that no address can have, which keeps sums of addresses and sizes from overflowing.
  std::optional<Address> address_in(EventId call, std::optional<std::int64_t> value) const {
    constexpr std::int64_t highest = std::int64_t{1} << 60;
    if (!value || *value <= 0 || *value > highest) return std::nullopt;
    return Address{trace_.place(call).process, *value};
  }

  /// The entry whose bytes hold the address, or the map's end.
  template <class Map>
  static auto holding(Map& map, const Address& address) {
    const auto after = map.upper_bound(address);
    if (after == map.begin()) return map.end();
    const auto& [start, entry] = *std::prev(after);
    return start.first == address.first && address.second - start.second < entry.bytes ? std::prev(after)
                                                                                       : map.end();
  }

  std::uint32_t buffer_at(const Address& address) const {
    const auto found = holding(live_, address);
    return found == live_.end() ? none : found->second.buffer;
  }

  void follow(EventId call) {
    const CallTraits& traits = trace_.traits(call);
    const std::optional<Address> target = address_in(call, trace_.detail(call, Detail::TargetAddress));
    if (traits.manages_memory()) {
      const Bytes bytes = std::min(trace_.detail(call, Detail::Size).value_or(0), 16 * tebibyte);
      if (target) release(*target, bytes);
      if (target && traits.kind == CallKind::Allocate && bytes > 0) allocate(call, *target, bytes);
      return;
    }
    // A call that was captured in a graph, or that failed, has no work.
    const EventId work = first_work_[call];
    if (work == none) return;
    const EventKind kind = events_.kind[work];
    const Bytes bytes = std::max<Bytes>(0, events_.bytes[work]);
    const std::optional<Address> source = address_in(call, trace_.detail(call, Detail::SourceAddress));
    if (kind == EventKind::Kernel) {
      for (const std::int64_t value : trace_.details(call, Detail::PointsAt))
        add_use(call, address_in(call, value), BufferRole::Kernel, 0);
    } else if (kind == EventKind::Upload) {
      if (target) upload(call, *target, bytes);
    } else if (kind == EventKind::Download) {
      if (source) download(call, *source, bytes);
    } else {
      add_use(call, source, BufferRole::CopiedFrom, bytes);
      add_use(call, target, kind == EventKind::Memset ? BufferRole::Set : BufferRole::CopiedTo, bytes);
    }
  }

  void add_use(EventId call, const std::optional<Address>& address, BufferRole role, Bytes bytes) {
    const std::uint32_t buffer = address ? buffer_at(*address) : none;
    const auto is_same = [&](const BufferUse& use) { return use.buffer == buffer && use.role == role; };
    if (buffer != none && std::ranges::none_of(flow_.uses_of(call), is_same))
      flow_.uses_.push_back({.call = call, .buffer = buffer, .role = role, .bytes = bytes});
  }

  static Origin origin_of(const DeviceBuffer& buffer) {
    return {buffer.process, buffer.site, buffer.bytes, buffer.allocator};
  }

  void allocate(EventId call, const Address& address, Bytes bytes) {
    const Allocator allocator = trace_.traits(call).allocator;
    if (allocator == Allocator::Pinned || allocator == Allocator::Registered) return;
    DeviceBuffer fresh{trace_.text(static_cast<NameId>(trace_.detail(call, Detail::Variable).value_or(0))),
                       address.first, events_.step[call], bytes, allocator};
    auto number = static_cast<std::uint32_t>(flow_.buffers_.size());
    if (std::set<std::uint32_t>& freed = freed_[origin_of(fresh)]; freed.empty()) {
      flow_.buffers_.push_back(std::move(fresh));
    } else {
      number = freed.extract(freed.begin()).value();
    }
    ++flow_.buffers_[number].allocations;
    live_[address] = {bytes, number};
  }

  /// Forgets all that is known of this memory. It may be handed out again with the same bytes in it.
  void release(const Address& address, Bytes bytes) {
    if (const auto found = live_.find(address); found != live_.end()) {
      bytes = std::max(bytes, found->second.bytes);
      freed_[origin_of(flow_.buffers_[found->second.buffer])].insert(found->second.buffer);
      live_.erase(found);
    }
    const Address end{address.first, address.second + std::max<Bytes>(1, bytes)};
    for (std::map<Address, Transfer>* known : {&uploads_, &downloads_})
      known->erase(known->lower_bound(address), known->lower_bound(end));
  }

  void download(EventId call, const Address& source, Bytes bytes) {
    downloads_[source] = {bytes, flow_.uses_.size()};
    flow_.uses_.push_back(
        {.call = call, .buffer = buffer_at(source), .role = BufferRole::Download, .bytes = bytes});
  }

  /// The last copy of a kind that moved all of these bytes. Null if there was none.
  static const Transfer* covering(const std::map<Address, Transfer>& known, const Address& address,
                                  Bytes bytes) {
    const auto found = holding(known, address);
    const bool covers =
        found != known.end() && address.second + bytes <= found->first.second + found->second.bytes;
    return covers ? &found->second : nullptr;
  }

  UploadEffect effect_of(EventId call, const Transfer* up, const Transfer* down) const {
    const auto is = [seen = trace_.detail(call, Detail::Repeated)](Repeat repeat) {
      return seen == static_cast<std::int64_t>(repeat);
    };
    if (is(Repeat::Returns)) return UploadEffect::Returns;
    if (up == nullptr && down == nullptr) return UploadEffect::First;
    if (is(Repeat::Same))
      return down != nullptr && (up == nullptr || down->use > up->use) ? UploadEffect::RoundTrip
                                                                       : UploadEffect::Repeats;
    if (is(Repeat::Restores) && up != nullptr) return UploadEffect::Restores;
    return is(Repeat::Changes) || is(Repeat::Restores) ? UploadEffect::Changes : UploadEffect::Unknown;
  }

  void upload(EventId call, const Address& target, Bytes bytes) {
    const Transfer* down = covering(downloads_, target, bytes);
    const Transfer* up = covering(uploads_, target, bytes);
    const std::uint32_t buffer = buffer_at(target);
    const auto [entry, added] = habits_.try_emplace(
        {target.first, events_.step[call], buffer, buffer == none ? target.second : 0}, flow_.habits_.size());
    if (added) flow_.habits_.push_back({buffer});
    UploadHabit& habit = flow_.habits_[entry->second];
    const bool is_first_there = targets_.emplace(entry->second, target.second).second;
    UploadEffect effect = effect_of(call, up, down);
    if (is_first_there && !is_needless(effect)) effect = UploadEffect::First;
    ++habit.counts.at(static_cast<std::size_t>(effect));
    const bool restores_its_own =
        up != nullptr && effect == UploadEffect::Restores && flow_.uses_[up->use].habit == entry->second;
    if (!is_first_there && !restores_its_own) habit.only_restores = false;
    if (down != nullptr && effect == UploadEffect::RoundTrip) {
      flow_.uses_[down->use].comes_back = true;
      habit.download = flow_.uses_[down->use].call;
    }
    // A smaller upload to the same place must not hide that the rest was uploaded too.
    Transfer& known = uploads_[target];
    known = {std::max(known.bytes, bytes), flow_.uses_.size()};
    flow_.uses_.push_back({call, buffer, entry->second, BufferRole::Upload, effect, false, bytes});
  }

  /// Buffers are numbered within their process, so that the ranks of a job name theirs alike.
  void name_buffers() {
    std::map<std::pair<std::uint32_t, std::string>, std::pair<int, int>> bearers;  // All, and those named.
    for (const DeviceBuffer& buffer : flow_.buffers_) ++bearers[{buffer.process, buffer.name}].first;
    for (DeviceBuffer& buffer : flow_.buffers_) {
      auto& [all, named] = bearers[{buffer.process, buffer.name}];
      if (all > 1 || buffer.name.empty())
        buffer.name = fmt::format("{} {}", buffer.name.empty() ? "buffer" : buffer.name, ++named);
    }
  }

  const Trace& trace_;
  const EventColumns& events_;
  DataFlow& flow_;
  std::vector<EventId> first_work_;  ///< For each call.
  std::map<Address, Allocation> live_;
  std::map<Origin, std::set<std::uint32_t>> freed_;
  std::map<Address, Transfer> uploads_;  ///< The last one to each address, as `downloads_` has those from it.
  std::map<Address, Transfer> downloads_;
  std::map<std::tuple<std::uint32_t, NameId, std::uint32_t, std::int64_t>, std::uint32_t> habits_;
  std::set<std::pair<std::uint32_t, std::int64_t>> targets_;  ///< The addresses that each habit has sent to.
};

DataFlow::DataFlow(const Trace& trace) {
  DataWalk(trace, *this).run();
}

std::span<const BufferUse> DataFlow::uses_of(EventId call) const {
  return std::ranges::equal_range(uses_, call, {}, &BufferUse::call);
}

const BufferUse* DataFlow::transfer_of(EventId call) const {
  const std::span<const BufferUse> own = uses_of(call);
  return own.size() == 1 && own.front().role <= BufferRole::Download ? own.data() : nullptr;
}

}  // namespace copyscope
