#include "profiling/formats/rank_clocks.h"

namespace copyscope {
namespace {

/// Two series are of the same collectives only if their ends agree this many times more closely than one
/// collective follows another. The ends of different collectives differ by much of that period.
constexpr Nanoseconds periods_for_each_spread = 20;
/// In a very regular loop any pairing fits, so a less likely one must fit this many times better.
constexpr Nanoseconds clearly_better = 3;

/// Whether the offset is too large to come from anything but the clock. Kernels of one collective do not end
/// at exactly the same time.
bool is_plainly_off(const EndOffset& offset) {
  constexpr Nanoseconds spreads = 10;
  constexpr Nanoseconds usual_lag = 100 * microsecond;
  return offset.is_impossible || std::abs(offset.median) > spreads * offset.spread + usual_lag;
}

/// Whether two series have the same number of kernels, to within a tenth.
bool are_about_as_long(const std::vector<Interval>& own, const std::vector<Interval>& theirs) {
  return 10 * std::abs(std::ssize(own) - std::ssize(theirs)) <= std::ssize(own);
}

/// The value that this share of them do not exceed.
Nanoseconds quantile_of(std::vector<Nanoseconds> values, double share) {
  const auto found = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, found);
  return *found;
}

/// Pairs each kernel of `theirs` with the one that is `skipped` places later in `own`, whose clock starts
/// `ahead` later.
std::optional<EndOffset> offset_of_pairs(const std::vector<Interval>& own,
                                         const std::vector<Interval>& theirs, std::ptrdiff_t skipped,
                                         Nanoseconds ahead) {
  constexpr std::ptrdiff_t most_pairs = 200;
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, -skipped);
  const std::ptrdiff_t end = std::min(std::ssize(theirs), std::ssize(own) - skipped);
  // A few pairs at the edge could agree by chance.
  if (end - first < 2 || 2 * (end - first) < std::min(std::ssize(own), std::ssize(theirs)))
    return std::nullopt;
  std::vector<Nanoseconds> differences;
  std::size_t impossible = 0;
  for (std::ptrdiff_t i = first; i < end; i += (end - first) / most_pairs + 1) {
    const Interval one{own[i + skipped].start + ahead, own[i + skipped].end + ahead};
    differences.push_back(one.end - theirs[i].end);
    impossible += one.end < theirs[i].start || theirs[i].end < one.start ? 1 : 0;
  }
  EndOffset offset{quantile_of(differences, 0.5), 0, 2 * impossible > differences.size()};
  for (Nanoseconds& each : differences) each = std::abs(each - offset.median);
  offset.spread = quantile_of(differences, 0.8);
  const Nanoseconds period = std::abs(theirs[end - 1].end - theirs[first].end) / (end - first - 1);
  return periods_for_each_spread * offset.spread <= period ? std::optional(offset) : std::nullopt;
}

/// One trace may begin some collectives before the other. The right pairing is the one whose ends keep the
/// closest time.
std::optional<EndOffset> offset_of_series(const std::vector<Interval>& own,
                                          const std::vector<Interval>& theirs, Nanoseconds ahead) {
  const Nanoseconds middle = theirs[theirs.size() / 2].end - ahead;
  const std::ptrdiff_t by_time =
      std::ranges::min_element(own, {}, [&](Interval each) { return std::abs(each.end - middle); }) -
      own.begin() - std::ssize(theirs) / 2;
  std::vector<std::ptrdiff_t> tries{0, by_time, std::ssize(own) - std::ssize(theirs)};
  // With unlike numbers of kernels, the clocks are a better first guess than the order.
  if (own.size() != theirs.size()) std::swap(tries[0], tries[1]);
  for (const std::ptrdiff_t step : {1, -1, 2, -2, 3, -3}) tries.insert(tries.end(), {step, by_time + step});
  std::optional<EndOffset> best;
  for (const std::ptrdiff_t skipped : tries) {
    const std::optional<EndOffset> offset = offset_of_pairs(own, theirs, skipped, ahead);
    if (offset && (!best || clearly_better * offset->spread + microsecond < best->spread)) best = offset;
  }
  return best;
}

std::optional<std::int64_t> machine_of(const Trace& trace) {
  for (const auto& [place, identity] : trace.tables().identities) {
    if (place.device == none) return identity;
  }
  return std::nullopt;
}

/// The offset with the least spread between the `members` of one clock and the parts that are `placed`
/// already. Only the first and the last few of those are tried, as a rank's groups mostly include one of
/// them.
std::optional<EndOffset> closest_offset(const std::vector<std::size_t>& members,
                                        const std::vector<std::size_t>& placed,
                                        const std::vector<PartCollectives>& collectives) {
  constexpr std::size_t tried_at_each_end = 8;
  constexpr Nanoseconds close_enough = 5 * microsecond;
  std::optional<EndOffset> best;
  for (const std::size_t member : members) {
    for (std::size_t k = placed.size(); k-- > 0;) {
      if (k >= tried_at_each_end && k + tried_at_each_end < placed.size()) continue;
      const std::optional<EndOffset> own = collectives[member].offset_from(collectives[placed[k]]);
      if (own && (!best || 2 * own->spread < best->spread)) best = own;
      if (best && best->spread < close_enough) return best;
    }
  }
  return best;
}

}  // namespace

PartCollectives::PartCollectives(const TracePart& part) : part_(&part) {
  const EventColumns& events = part.trace.columns();
  for (const auto& [key, series] : communication_series(part.trace)) {
    std::vector<Interval> all;
    std::map<std::uint32_t, std::vector<Interval>> by_stream;
    for (const EventId kernel : series.front().kernels) {
      all.push_back({events.start[kernel], events.end[kernel]});
      if (key.second == "send_recv") by_stream[part.trace.place(kernel).stream].push_back(all.back());
    }
    kernels_.emplace(key, std::move(all));
    constexpr std::size_t most_streams = 8;
    if (by_stream.size() < 2 || by_stream.size() > most_streams) continue;
    for (auto& [stream, own] : by_stream) kernels_.emplace(key, std::move(own));
  }
}

std::optional<EndOffset> PartCollectives::offset_from(const PartCollectives& other) const {
  const auto ahead = static_cast<Nanoseconds>(static_cast<std::uint64_t>(part_->start) - other.part_->start);
  constexpr Nanoseconds farthest = Nanoseconds{1} << 61;
  if (ahead > farthest || ahead < -farthest) return std::nullopt;
  std::optional<EndOffset> best;
  bool best_is_a_send = false;
  for (const auto& [key, own] : kernels_) {
    // A send or a broadcast may be over on one rank before it begins on another.
    const bool is_a_send = key.second == "send_recv" || key.second == "broadcast" || key.second == "reduce";
    for (auto [theirs, end] = other.kernels_.equal_range(key); theirs != end; ++theirs) {
      // A stage of a pipeline has other partners too, and its kernels keep time with all the stages'.
      if (is_a_send && !are_about_as_long(own, theirs->second)) continue;
      const std::optional<EndOffset> offset = offset_of_series(own, theirs->second, ahead);
      if (offset && (!best || std::pair(is_a_send, offset->spread) < std::pair(best_is_a_send, best->spread)))
        std::tie(best, best_is_a_send) = std::pair(offset, is_a_send);
    }
  }
  return best;
}

Alignment align_clocks(std::vector<TracePart>& parts, const std::vector<PartCollectives>& collectives) {
  std::vector<std::vector<std::size_t>> clocks;
  std::map<std::int64_t, std::size_t> clock_of_machine;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::optional<std::int64_t> machine = machine_of(parts[i].trace);
    const std::size_t clock =
        machine ? clock_of_machine.try_emplace(*machine, clocks.size()).first->second : clocks.size();
    if (clock == clocks.size()) clocks.emplace_back();
    clocks[clock].push_back(i);
  }
  Alignment alignment;
  std::vector<std::size_t> placed;
  for (const std::vector<std::size_t>& own : clocks) {
    std::vector<std::size_t> members;
    std::ranges::copy_if(own, std::back_inserter(members),
                         [&](std::size_t i) { return parts[i].trace.may_communicate(); });
    if (members.empty()) continue;
    const bool names_machine = machine_of(parts[own.front()].trace).has_value();
    const std::optional<EndOffset> offset = closest_offset(members, placed, collectives);
    if (!offset && names_machine && !placed.empty()) alignment.unaligned.push_back(members.front());
    // A part that does not name its machine may share the clock of the others.
    if (offset && (names_machine || is_plainly_off(*offset))) {
      for (const std::size_t i : own) parts[i].start -= offset->median;
      alignment.farthest = std::max(alignment.farthest, std::abs(offset->median));
    }
    placed.insert(placed.end(), members.begin(), members.end());
  }
  return alignment;
}

}  // namespace copyscope
