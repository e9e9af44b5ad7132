#include "profiling/structure/data_flow.h"

#include <set>
#include <utility>

#include <fmt/core.h>

#include "profiling/base/range_map.h"

namespace copyscope {
namespace {

std::string ordinal(int number) {
  constexpr std::array endings{"th", "st", "nd", "rd"};
  const bool is_regular = number % 10 > 3 || number % 100 / 10 == 1;
  return fmt::format("{}{}", number, endings.at(is_regular ? 0 : number % 10));
}

}  // namespace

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
    if (std::ranges::any_of(calls, [this](EventId call) { return !trace_.traits(call).manages_memory(); })) {
      find_work();
      find_unseen_copies(calls);
    }
    for (const EventId call : calls) follow(call);
    guess_unseen_joint_transfers();
    guess_unseen_copies();
    finish_habits();
    std::ranges::stable_sort(flow_.uses_, {}, &BufferUse::call);
    name_buffers();
  }

 private:
  using Address = std::pair<std::uint32_t, std::int64_t>;  ///< With its process.
  using Origin = std::tuple<std::uint32_t, NameId, Bytes, Allocator>;

  struct Allocation {
    Bytes bytes = 0;
    std::uint32_t buffer = none;
    EventId call = none;
  };
  struct HabitState {
    std::uint32_t process = 0;
    /// For each byte, the call that had allocated it when the habit last sent to it, plus one.
    RangeMap<std::int64_t> sent{};
    std::vector<std::size_t> openings{};
  };
  /// Stands for bytes that no copy has touched since their allocation.
  static constexpr std::size_t untouched = none;
  static constexpr std::uint32_t of_a_download = none - 1;

  void find_work() {
    first_work_.assign(trace_.size(), none);
    for (EventId id = trace_.size(); id-- > 0;) {
      if (events_.call[id] != none) first_work_[events_.call[id]] = id;
    }
  }

  void find_unseen_copies(const std::vector<EventId>& seen) {
    auto next = seen.begin();
    for (EventId call = 0; call < trace_.size(); ++call) {
      if (next != seen.end() && *next == call) {
        ++next;
      } else if (const EventId work = first_work_[call]; work != none && is_transfer(events_.kind[work]) &&
                                                         trace_.traits(call).kind == CallKind::Copy) {
        unseen_.push_back(call);
        if (events_.kind[work] == EventKind::Download) unseen_downloads_.push_back(call);
      }
    }
    flow_.lacks_addresses_ = unseen_.size() > unseen_downloads_.size();
  }

  /// A batch or a graph that was not looked at is taken to be like the last one before it that moved the same
  /// bytes in all.
  void guess_unseen_joint_transfers() {
    const auto is_joint = [](const BufferUse& use) {
      return use.role == BufferRole::JointUpload || use.role == BufferRole::JointDownload;
    };
    if (std::ranges::none_of(flow_.uses_, is_joint)) return;
    std::map<EventId, std::pair<Bytes, Bytes>> totals;  // Up and down, for each call.
    for (EventId id = 0; id < trace_.size(); ++id) {
      const EventId call = events_.call[id];
      if (call == none || !is_transfer(events_.kind[id])) continue;
      auto& [up, down] = totals[call];
      (events_.kind[id] == EventKind::Upload ? up : down) += events_.bytes[id];
    }
    struct Model {
      std::vector<BufferUse> uses{};
      bool varies = false;
    };
    std::map<std::tuple<std::uint32_t, NameId, std::pair<Bytes, Bytes>>, Model> models;
    std::vector<BufferUse> guesses;
    for (const auto& [call, moved] : totals) {
      const std::tuple sort(trace_.place(call).process, events_.name[call], moved);
      const std::span<const BufferUse> seen = flow_.uses_of(call);
      if (std::ranges::any_of(seen, is_joint)) {
        Model& model = models[sort];
        model.varies = model.varies ||
                       (!model.uses.empty() &&
                        !std::ranges::equal(model.uses, seen, {}, &BufferUse::buffer, &BufferUse::buffer));
        model.uses.assign(seen.begin(), seen.end());
      } else if (const auto model = models.find(sort); seen.empty() && model != models.end()) {
        for (BufferUse use : model->second.uses) {
          use.call = call;
          use.is_guessed = model->second.varies;
          guesses.push_back(use);
        }
      }
    }
    flow_.uses_.insert(flow_.uses_.end(), guesses.begin(), guesses.end());
  }

  /// The copies of a line whose addresses were not recorded are dealt over those of its copies whose were: of
  /// the same size, if there are any. Those with no line are dealt over all copies of their size.
  void guess_unseen_copies() {
    if (unseen_.empty()) return;
    using Sort = std::tuple<std::uint32_t, NameId, EventKind, Bytes>;
    const auto sort_of = [this](EventId call, bool by_size) {
      const EventId work = first_work_[call];
      return Sort{trace_.place(call).process, events_.step[call], events_.kind[work],
                  by_size ? events_.bytes[work] : 0};
    };
    struct Models {
      std::vector<std::size_t> uses{};
      std::size_t dealt = 0;
      bool differ = false;  ///< In their buffers.
    };
    std::map<Sort, Models> models;
    const std::size_t seen = flow_.uses_.size();
    for (std::size_t i = 0; i < seen; ++i) {
      const BufferUse& use = flow_.uses_[i];
      if (use.role > BufferRole::Download || events_.step[use.call] == 0) continue;
      Sort of_no_line = sort_of(use.call, true);
      std::get<1>(of_no_line) = 0;
      for (const Sort& sort : {sort_of(use.call, true), sort_of(use.call, false), of_no_line}) {
        Models& own = models[sort];
        own.uses.push_back(i);
        own.differ = own.differ || flow_.uses_[own.uses.front()].buffer != use.buffer;
      }
    }
    for (const EventId call : unseen_) {
      auto found = models.find(sort_of(call, true));
      if (found == models.end()) found = models.find(sort_of(call, false));
      if (found == models.end()) continue;
      auto& [uses, dealt, differ] = found->second;
      const BufferUse model = flow_.uses_[uses[dealt++ % uses.size()]];
      flow_.uses_.push_back({.call = call,
                             .buffer = model.buffer,
                             .habit = model.habit,
                             .role = model.role,
                             .is_guessed = differ,
                             .bytes = std::max<Bytes>(0, events_.bytes[first_work_[call]])});
      if (model.habit == none) continue;
      UploadCounts& counts = flow_.habits_[model.habit].uploads;
      ++counts.counts.at(static_cast<std::size_t>(UploadEffect::Unknown));
      counts.only_restore = false;
    }
  }

  /// Nothing for a value that no address can have, which keeps sums of addresses and sizes from overflowing.
  std::optional<Address> address_in(EventId call, std::optional<std::int64_t> value) const {
    constexpr std::int64_t highest = std::int64_t{1} << 60;
    if (!value || *value <= 0 || *value > highest) return std::nullopt;
    return Address{trace_.place(call).process, *value};
  }

  Allocation allocation_at(const Address& address) const {
    const auto after = live_.upper_bound(address);
    if (after == live_.begin()) return {};
    const auto& [start, allocation] = *std::prev(after);
    const bool holds = start.first == address.first && address.second - start.second < allocation.bytes;
    return holds ? allocation : Allocation();
  }

  /// For each byte of a process, the use that last copied it to or from the host.
  RangeMap<std::size_t>& last_copies(std::uint32_t process) {
    return last_copies_.try_emplace(process, untouched).first->second;
  }

  /// Of a 2D or 3D copy only the first row is followed, so that the gaps between its rows count as untouched.
  Bytes contiguous_part(EventId call, Bytes bytes) const {
    return std::clamp<Bytes>(trace_.detail(call, Detail::Width).value_or(bytes), 0, bytes);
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
    if (!source && !target) {
      add_listed_uses(call, kind);
    } else if (kind == EventKind::Upload) {
      if (target) upload(call, *target, bytes);
    } else if (kind == EventKind::Download) {
      if (source) download(call, *source, bytes);
    } else {
      add_use(call, source, BufferRole::CopiedFrom, bytes);
      add_use(call, target, kind == EventKind::Memset ? BufferRole::Set : BufferRole::CopiedTo, bytes);
    }
  }

  /// Of a kernel, a graph or a batch of copies.
  void add_listed_uses(EventId call, EventKind kind) {
    BufferRole role = kind == EventKind::Download ? BufferRole::CopiedFrom : BufferRole::CopiedTo;
    if (kind == EventKind::Kernel) role = BufferRole::Kernel;
    if (trace_.traits(call).kind == CallKind::GraphLaunch) role = BufferRole::Graph;
    const std::vector<std::int64_t> addresses = trace_.details(call, Detail::PointsAt);
    std::vector<bool> is_transferred(addresses.size());
    const auto add_shares = [&](Detail key, BufferRole transfer) {
      for (const std::int64_t value : trace_.details(call, key)) {
        const auto [position, bytes] = BufferShare::of(value);
        if (value < 0 || position >= std::ssize(addresses) || bytes > 16 * tebibyte) continue;
        is_transferred[position] = true;
        add_use(call, address_in(call, addresses[position]), transfer, bytes);
      }
    };
    add_shares(Detail::Uploaded, BufferRole::JointUpload);
    for (std::size_t i = 0; i < addresses.size() && role == BufferRole::Graph; ++i)
      add_use(call, address_in(call, addresses[i]), role, 0);
    add_shares(Detail::Downloaded, BufferRole::JointDownload);
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      if (!is_transferred[i]) add_use(call, address_in(call, addresses[i]), role, 0);
    }
    for (const auto& [key, effect] :
         {std::pair{Detail::Unchanged, KernelEffect::Keeps}, {Detail::Changed, KernelEffect::Changes}}) {
      for (const std::int64_t value : trace_.details(call, key)) {
        const std::uint32_t buffer = allocation_at(address_in(call, value).value_or(Address())).buffer;
        for (auto use = flow_.uses_.rbegin(); use != flow_.uses_.rend() && use->call == call; ++use) {
          if (use->buffer == buffer) use->kernel_effect = effect;
        }
      }
    }
  }

  void add_use(EventId call, const std::optional<Address>& address, BufferRole role, Bytes bytes) {
    const std::uint32_t buffer = address ? allocation_at(*address).buffer : none;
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
    live_[address] = {bytes, number, call};
  }

  /// Forgets all that is known of this memory. It may be handed out again with the same bytes in it.
  void release(const Address& address, Bytes bytes) {
    if (const auto found = live_.find(address); found != live_.end()) {
      bytes = std::max(bytes, found->second.bytes);
      freed_[origin_of(flow_.buffers_[found->second.buffer])].insert(found->second.buffer);
      live_.erase(found);
    }
    last_copies(address.first).assign(address.second, address.second + bytes, untouched);
  }

  /// Notes which habit sends from these bytes of the host, or that a download lands there.
  void claim_host_memory(EventId call, Detail side, Bytes bytes, std::uint32_t habit) {
    const auto share = [this](std::uint32_t each) {
      if (each < of_a_download) flow_.habits_[each].has_own_sources = false;
    };
    const std::optional<Address> start = address_in(call, trace_.detail(call, side));
    if (!start || trace_.detail(call, Detail::Width)) share(habit);
    if (!start) return;
    RangeMap<std::uint32_t>& users = host_users_.try_emplace(start->first, none).first->second;
    users.each(start->second, start->second + bytes, [&](Bytes, Bytes, std::uint32_t before) {
      if (before == none || before == habit) return;
      share(before);
      share(habit);
    });
    users.assign(start->second, start->second + bytes, habit);
  }

  void download(EventId call, const Address& source, Bytes bytes) {
    download_sources_.insert(source);
    claim_host_memory(call, Detail::TargetAddress, bytes, of_a_download);
    last_copies(source.first)
        .assign(source.second, source.second + contiguous_part(call, bytes), flow_.uses_.size());
    flow_.uses_.push_back(
        {.call = call, .buffer = allocation_at(source).buffer, .role = BufferRole::Download, .bytes = bytes});
  }

  /// `earlier` are the uses that last copied the bytes of its target.
  UploadEffect effect_of(EventId call, const Address& target, const std::vector<std::size_t>& earlier) const {
    const auto is = [seen = trace_.detail(call, Detail::Repeated)](Repeat repeat) {
      return seen == static_cast<std::int64_t>(repeat);
    };
    if (is(Repeat::Returns)) return UploadEffect::Returns;
    const bool is_fresh = earlier.empty() || std::ranges::count(earlier, untouched) > 0;
    if (trace_.detail(call, Detail::SentBefore) && (is_fresh || !(is(Repeat::Same) || is(Repeat::Restores))))
      return UploadEffect::Resends;
    if (is_fresh) return UploadEffect::First;
    // A place that is downloaded from may have been so by a call whose address was not recorded.
    const auto unseen = std::ranges::upper_bound(unseen_downloads_, flow_.uses_[earlier.front()].call);
    const bool was_downloaded =
        std::ranges::any_of(
            earlier, [this](std::size_t use) { return flow_.uses_[use].role == BufferRole::Download; }) ||
        (unseen != unseen_downloads_.end() && *unseen < call && download_sources_.contains(target));
    if (is(Repeat::Same)) return was_downloaded ? UploadEffect::RoundTrip : UploadEffect::Repeats;
    if (is(Repeat::Restores)) return UploadEffect::Restores;
    return is(Repeat::Changes) ? UploadEffect::Changes : UploadEffect::Unknown;
  }

  std::uint32_t habit_of(EventId call, std::uint32_t process, std::uint32_t buffer) {
    const auto [entry, added] = habits_.try_emplace({process, events_.step[call], buffer}, states_.size());
    if (added) {
      flow_.habits_.push_back({events_.step[call], buffer});
      states_.push_back({process});
    }
    return entry->second;
  }

  /// Notes that the habit sends to these bytes. Returns whether that opens them.
  bool send(HabitState& state, EventId call, std::int64_t start, Bytes bytes, EventId allocated_by) const {
    // The rows of a 2D or 3D copy are taken to fill all that lies between them.
    const Bytes width = std::max<Bytes>(1, contiguous_part(call, bytes));
    const Bytes rows = bytes / width;
    const double reach = static_cast<double>(trace_.detail(call, Detail::TargetPitch).value_or(0)) *
                             static_cast<double>(rows - 1) +
                         static_cast<double>(width);
    const std::int64_t end = start + std::max(bytes, static_cast<Bytes>(std::clamp(reach, 0.0, 1e15)));
    const std::int64_t mark = std::int64_t{allocated_by} + 1;
    bool opens = true;
    state.sent.each(start, end, [&](Bytes, Bytes, std::int64_t before) { opens = opens && before != mark; });
    state.sent.assign(start, end, mark);
    return opens;
  }

  void upload(EventId call, const Address& target, Bytes bytes) {
    const std::int64_t end = target.second + contiguous_part(call, bytes);
    std::vector<std::size_t> earlier;
    last_copies(target.first).each(target.second, end, [&](Bytes, Bytes, std::size_t use) {
      earlier.push_back(use);
    });
    last_copies(target.first).assign(target.second, end, flow_.uses_.size());
    const Allocation allocation = allocation_at(target);
    BufferUse use{.call = call,
                  .buffer = allocation.buffer,
                  .habit = habit_of(call, target.first, allocation.buffer),
                  .role = BufferRole::Upload,
                  .effect = effect_of(call, target, earlier),
                  .bytes = bytes};
    claim_host_memory(call, Detail::SourceAddress, bytes, use.habit);
    UploadHabit& habit = flow_.habits_[use.habit];
    const bool follows_its_own = std::exchange(last_senders_[target], use.habit) == use.habit;
    use.is_kept = send(states_[use.habit], call, target.second, bytes, allocation.call) &&
                  use.effect != UploadEffect::Resends;
    if (use.is_kept) {
      states_[use.habit].openings.push_back(flow_.uses_.size());
    } else {
      ++habit.uploads.counts.at(static_cast<std::size_t>(use.effect));
      if (use.effect != UploadEffect::Restores || !follows_its_own) habit.uploads.only_restore = false;
    }
    for (const std::size_t before : earlier) {
      if (use.effect != UploadEffect::RoundTrip || flow_.uses_[before].role != BufferRole::Download) continue;
      flow_.uses_[before].comes_back = true;
      habit.download = flow_.uses_[before].call;
    }
    flow_.uses_.push_back(use);
  }

  /// Where a line sends the same bytes to memory that is ever new, only its very first upload is sure to
  /// stay.
  void count_later_openings(std::size_t habit) {
    for (const std::size_t number : states_[habit].openings) {
      if (number == states_[habit].openings.front()) continue;
      BufferUse& use = flow_.uses_[number];
      use.is_kept = false;
      if (!trace_.detail(use.call, Detail::Repeated)) use.effect = UploadEffect::Unknown;
      ++flow_.habits_[habit].uploads.counts.at(static_cast<std::size_t>(use.effect));
    }
  }

  void finish_habits() {
    std::map<std::pair<std::uint32_t, NameId>, UploadCounts> lines;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      UploadHabit& habit = flow_.habits_[i];
      const auto changes = [this](std::size_t use) {
        const UploadEffect effect = flow_.uses_[use].effect;
        return effect != UploadEffect::RoundTrip && effect != UploadEffect::Repeats;
      };
      habit.openings = states_[i].openings.size();
      habit.keeps_openings =
          habit.uploads.count(UploadEffect::Restores) + habit.uploads.count(UploadEffect::Resends) > 0 ||
          std::ranges::any_of(states_[i].openings, changes);
      for (const std::size_t use : habit.keeps_openings ? std::vector<std::size_t>() : states_[i].openings) {
        flow_.uses_[use].is_kept = false;
        ++habit.uploads.counts.at(static_cast<std::size_t>(flow_.uses_[use].effect));
      }
      if (habit.uploads.count(UploadEffect::Resends) > 0) count_later_openings(i);
      lines[{states_[i].process, habit.site}].add(habit.uploads);
    }
    for (std::size_t i = 0; i < states_.size(); ++i) {
      UploadHabit& habit = flow_.habits_[i];
      habit.of_line = lines[{states_[i].process, habit.site}];
    }
  }

  /// Buffers are numbered within their process, so that the ranks of a job name theirs alike.
  void name_buffers() {
    std::map<std::pair<std::uint32_t, std::string>, std::pair<int, int>> bearers;  // All, and those named.
    for (const DeviceBuffer& buffer : flow_.buffers_) ++bearers[{buffer.process, buffer.name}].first;
    for (DeviceBuffer& buffer : flow_.buffers_) {
      auto& [all, named] = bearers[{buffer.process, buffer.name}];
      if (buffer.name.empty()) buffer.name = "buffer";
      if (all > 1) buffer.name += " (" + ordinal(++named) + ')';
    }
  }

  const Trace& trace_;
  const EventColumns& events_;
  DataFlow& flow_;
  std::vector<EventId> first_work_;  ///< For each call.
  std::vector<EventId> unseen_;      ///< The calls of uploads and downloads that have no addresses.
  std::vector<EventId> unseen_downloads_;
  std::set<Address> download_sources_;
  std::map<std::uint32_t, RangeMap<std::uint32_t>> host_users_;  ///< For each process; see claim_host_memory.
  std::map<Address, Allocation> live_;
  std::map<Origin, std::set<std::uint32_t>> freed_;
  std::map<std::uint32_t, RangeMap<std::size_t>> last_copies_;
  std::map<Address, std::optional<std::uint32_t>>
      last_senders_;  ///< The habit of the last upload that began there.
  std::map<std::tuple<std::uint32_t, NameId, std::uint32_t>, std::uint32_t> habits_;
  std::vector<HabitState> states_;
};

void UploadCounts::add(const UploadCounts& other) {
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
  only_restore = only_restore && other.only_restore;
}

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
