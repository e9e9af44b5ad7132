#include "engine/prediction/replay/pieces.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace copyscope {
namespace {

class PieceChooser {
 public:
  PieceChooser(const Structure& structure, const ProcessStructure& process)
      : trace_(structure.trace()), filter_(structure.scope().filter()), process_(process) {}

  ReplayPiece piece(Interval stretch) const {
    const Interval done{process_.done_by(trace_, stretch.start), process_.done_by(trace_, stretch.end)};
    return {stretch,
            static_cast<double>(filter_.read({done.start, std::min(done.end, process_.reach.end)}).length())};
  }

  std::size_t calls_in(Interval stretch) const {
    return process_.calls_before(trace_, stretch.end) - process_.calls_before(trace_, stretch.start);
  }

  /// Into pieces of about `size` calls, each of whole iterations unless one is far longer than that.
  std::vector<ReplayPiece> cut(Interval phase, std::size_t size) const {
    const auto loop = std::ranges::find_if(process_.loops, [&](const Loop& each) {
      return each.issued.front() <= phase.start && phase.end <= each.issued.back();
    });
    std::vector<ReplayPiece> pieces;
    for (Nanoseconds start = phase.start; start < phase.end;) {
      const std::size_t next = process_.calls_before(trace_, start) + size;
      Nanoseconds end = phase.end;
      // The last piece is not left much smaller than the others.
      if (next + size / 2 < process_.calls_before(trace_, phase.end)) {
        end = std::clamp(trace_.columns().end[process_.calls[next]], start + 1, phase.end);
        const Nanoseconds whole =
            loop == process_.loops.end() ? end : *std::ranges::lower_bound(loop->issued, end);
        // A piece may grow this many times to end with its iteration.
        constexpr std::size_t most_growth = 8;
        if (calls_in({start, whole}) <= most_growth * size) end = whole;
      }
      pieces.push_back(piece({std::exchange(start, end), end}));
    }
    return pieces;
  }

 private:
  const Trace& trace_;
  const TimeFilter& filter_;
  const ProcessStructure& process_;
};

double total_of(const std::vector<ReplayPiece>& pieces) {
  double sum = 0;
  for (const ReplayPiece& each : pieces) sum += each.time;
  return sum;
}

/// About `count` of the pieces, with the time of all.
std::vector<ReplayPiece> take_by_time(std::vector<ReplayPiece> pieces, std::size_t count) {
  if (pieces.size() <= count) return pieces;
  std::vector<ReplayPiece> taken;
  const double large = total_of(pieces) / static_cast<double>(count);
  std::erase_if(pieces, [&](const ReplayPiece& each) {
    if (each.time > large) taken.push_back(each);
    return each.time > large || each.time == 0;
  });
  const std::size_t steps = std::max<std::size_t>(count / 2 + 1, count - std::min(count, taken.size()));
  const double step = total_of(pieces) / static_cast<double>(steps);
  // Each step is entered at another place, so that the steps cannot keep time with every Nth iteration.
  const auto moment = [&](std::size_t at) {
    constexpr double golden_ratio = 0.6180339887;
    return step * (static_cast<double>(at) + std::fmod(0.5 + golden_ratio * static_cast<double>(at), 1.0));
  };
  double reached = 0;
  std::size_t next = 0;
  for (const ReplayPiece& each : pieces) {
    reached += each.time;
    double time = 0;
    for (; next < steps && moment(next) < reached; ++next) time += step;
    if (time > 0) taken.push_back({each.stretch, time, time / each.time});
  }
  return taken;
}

/// Pieces have about equal numbers of calls, so those that take about equally long are of one kind. Each kind
/// is taken by itself, and so counts by exactly the time that it takes.
std::vector<ReplayPiece> take_by_kind(std::vector<ReplayPiece> pieces, std::size_t count) {
  if (pieces.size() <= count) return pieces;
  const double all = std::max(1.0, total_of(pieces));
  // The times within a kind differ by a factor of at most √2.
  std::map<long, std::vector<ReplayPiece>> kinds;
  for (const ReplayPiece& each : pieces) kinds[std::lround(2 * std::log2(each.time + 1))].push_back(each);
  std::vector<ReplayPiece> taken;
  for (auto& [kind, own] : kinds) {
    const auto share = static_cast<std::size_t>(std::ceil(static_cast<double>(count) * total_of(own) / all));
    std::ranges::move(take_by_time(std::move(own), share), std::back_inserter(taken));
  }
  return taken;
}

}  // namespace

ReplayPiece piece_of(const Structure& structure, const ProcessStructure& process, Interval stretch,
                     double instances) {
  return {stretch, instances * PieceChooser(structure, process).piece(stretch).time, instances};
}

std::vector<ReplayPiece> choose_pieces(const Structure& structure, const ProcessStructure& process,
                                       std::size_t budget) {
  const PieceChooser chooser(structure, process);
  const Interval all{process.reach.start, process.reach.end + 1};
  if (process.calls.size() <= budget) return {chooser.piece(all)};

  std::set<Nanoseconds> ends{all.start, all.end};
  for (const Loop& loop : process.loops) {
    for (const Nanoseconds end : {loop.issued.front(), loop.issued[loop.warm_up], loop.issued.back()})
      ends.insert(std::clamp(end, all.start, all.end));
  }
  constexpr std::size_t pieces_in_budget = 16;
  // In a shorter piece, the idle GPU at its start would weigh too much.
  constexpr std::size_t fewest_calls = 200;
  const std::size_t size = std::max(fewest_calls, budget / pieces_in_budget);
  const double whole_time = std::max(1.0, chooser.piece(all).time);
  std::vector<ReplayPiece> chosen;
  for (auto end = std::next(ends.begin()); end != ends.end(); ++end) {
    const Interval phase{*std::prev(end), *end};
    std::vector<ReplayPiece> pieces = chooser.cut(phase, size);
    const double share = chooser.piece(phase).time / whole_time;
    const double calls_each =
        std::max(1.0, ratio(static_cast<std::int64_t>(chooser.calls_in(phase)), std::ssize(pieces)));
    const auto count =
        static_cast<std::size_t>(std::max(3.0, share * static_cast<double>(budget) / calls_each));
    std::ranges::move(take_by_kind(std::move(pieces), count), std::back_inserter(chosen));
  }
  std::ranges::sort(chosen, {}, [](const ReplayPiece& each) { return each.stretch.start; });
  return chosen;
}

}  // namespace copyscope
