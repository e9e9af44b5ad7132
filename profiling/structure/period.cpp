#include "profiling/structure/period.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <optional>

#include "profiling/base/statistics.h"

namespace copyscope {
namespace {

constexpr std::size_t fewest_iterations = 3;
/// Segments of up to this many different tokens are compared by those alone, whatever their lengths.
constexpr int few_tokens = 12;

/// The tokens from one occurrence of an anchor up to the next.
struct Segment {
  std::uint32_t start = 0;
  std::uint32_t length = 0;
  std::uint64_t tokens = 0;  ///< One bit for each, which some share if there are more than 64.

  /// Up to the next anchor, which every segment has.
  Nanoseconds time(std::span<const CallToken> all) const {
    return all[start + length].time() - all[start].time();
  }
};

struct Repetition {
  std::uint32_t anchor = 0;
  std::vector<Segment> segments;  ///< With those at either end that are not of the loop left out.
  Segment typical;
  double regular_share = 0;  ///< Of the segments, those that look like the typical one.
  double mass = 0;           ///< The time in those.
  bool launches = false;     ///< These say what the typical segment does.
  bool exchanges = false;    ///< It copies in both directions.
  bool crosses =
      false;  ///< It copies across the link, waits, or passes to another thread as a backward pass does.

  std::size_t start() const { return segments.front().start; }
  std::size_t end() const { return segments.back().start + segments.back().length; }
};

std::uint64_t bit_of(const CallToken& token) {
  return std::uint64_t{1} << (token.id % 64);
}

/// With `by_rows`, an anchor that comes several times in a row starts one segment.
std::vector<Segment> segments_at(std::span<const CallToken> tokens, std::uint32_t anchor, bool by_rows) {
  std::vector<Segment> segments;
  segments.reserve(
      std::ranges::count_if(tokens, [anchor](const CallToken& token) { return token.id == anchor; }));
  for (std::uint32_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].id == anchor && (!by_rows || i == 0 || tokens[i - 1].id != anchor)) {
      segments.push_back({i});
    }
    if (segments.empty()) continue;
    ++segments.back().length;
    segments.back().tokens |= bit_of(tokens[i]);
  }
  // The last one runs on into whatever follows the loop.
  segments.pop_back();
  return segments;
}

/// A segment that holds much of the program is no iteration: the loop lies on one side of it.
void drop_other_phases(std::vector<Segment>& segments, std::span<const CallToken> tokens) {
  std::vector<std::uint32_t> lengths(segments.size());
  std::ranges::transform(segments, lengths.begin(), &Segment::length);
  const std::size_t usual = median_of(std::move(lengths));
  const Nanoseconds all_time = tokens.back().time() - tokens.front().time();
  for (;;) {
    const auto longest = std::ranges::max_element(segments, {}, &Segment::length);
    const bool has_many_calls =
        longest->length >= 8 * usual && std::size_t{10} * longest->length >= 3 * tokens.size();
    const bool has_much_time = longest->length >= 50 * usual && 5 * longest->time(tokens) > all_time;
    if (!has_many_calls && !has_much_time) return;
    if (2 * (longest - segments.begin()) < std::ssize(segments)) {
      segments.erase(segments.begin(), longest + 1);
    } else {
      segments.erase(longest, segments.end());
    }
  }
}

/// The one of median length among those with the commonest set of tokens.
Segment typical_segment(const std::vector<Segment>& segments) {
  constexpr std::size_t most_looked_at = 2000;
  const std::size_t stride = segments.size() / most_looked_at | 1U;
  std::map<std::uint64_t, std::vector<Segment>> kinds;
  for (std::size_t i = 0; i < segments.size(); i += stride) kinds[segments[i].tokens].push_back(segments[i]);
  // Set-up may repeat the anchor by itself more often than the loop does, so the sets are weighed by their
  // tokens.
  const auto weight = [](const auto& kind) {
    return kind.second.size() *
           static_cast<std::size_t>(kind.second.size() > 1 ? std::popcount(kind.first) : 1);
  };
  return median_of(std::ranges::max_element(kinds, {}, weight)->second, &Segment::length);
}

bool looks_like(const Segment& segment, const Segment& typical) {
  if (segment.tokens == typical.tokens && segment.length == typical.length) return true;
  const int count = std::popcount(typical.tokens);
  if (count <= few_tokens) return segment.tokens == typical.tokens;
  // Among many tokens a few may come and go, and the length tells more than the set.
  return 4 * std::popcount(segment.tokens ^ typical.tokens) <= count &&
         3 * segment.length >= 2 * typical.length && 2 * segment.length <= 3 * typical.length;
}

/// How many more calls it makes than the typical one. Among few tokens, an inner loop's further rounds do not
/// count.
std::ptrdiff_t extra_calls(const Segment& segment, const Segment& typical,
                           std::span<const CallToken> tokens) {
  const std::ptrdiff_t more = std::ptrdiff_t{segment.length} - typical.length;
  if (std::popcount(typical.tokens) > few_tokens) return more;
  const auto is_foreign = [&](const CallToken& token) { return (bit_of(token) & typical.tokens) == 0; };
  return std::min(more, std::ranges::count_if(tokens.subspan(segment.start, segment.length), is_foreign));
}

/// A long row of segments that do something else is a loop of its own, which only shares the anchor. This one
/// lies on one side of it.
void drop_other_loops(std::vector<Segment>& segments, const Segment& typical,
                      std::span<const CallToken> tokens) {
  constexpr std::ptrdiff_t long_row = 20;
  const auto time_in = [tokens](auto from, auto to) {
    return std::accumulate(from, to, Nanoseconds{0}, [tokens](Nanoseconds sum, const Segment& each) {
      return sum + each.time(tokens);
    });
  };
  const auto is_regular = [&](const Segment& each) { return looks_like(each, typical); };
  const Nanoseconds all = time_in(segments.begin(), segments.end());
  for (auto row = segments.begin(); row != segments.end();) {
    row = std::find_if_not(row, segments.end(), is_regular);
    const auto end = std::find_if(row, segments.end(), is_regular);
    if (end - row < long_row || 10 * time_in(row, end) < all) {
      row = end;
    } else if (time_in(segments.begin(), row) < time_in(end, segments.end())) {
      row = segments.erase(segments.begin(), end);
    } else {
      row = segments.erase(row, segments.end());
    }
  }
}

std::optional<Repetition> repetition_at(std::span<const CallToken> tokens, std::uint32_t anchor) {
  Repetition found{anchor, segments_at(tokens, anchor, false), {}};
  // A row of a few, as of two allocations, is one step of an iteration. A long one may be the loop itself.
  constexpr std::ptrdiff_t longest_step = 8;
  const auto rows =
      std::ranges::count_if(found.segments, [](const Segment& each) { return each.length > 1; });
  if (rows >= 2 && 3 * rows <= 2 * std::ssize(found.segments) &&
      std::ssize(found.segments) <= longest_step * (rows + 1))
    found.segments = segments_at(tokens, anchor, true);
  std::vector<Segment>& segments = found.segments;
  drop_other_phases(segments, tokens);
  const Segment& typical = found.typical = typical_segment(segments);
  drop_other_loops(segments, typical, tokens);
  // The first iteration often does more than the others, but it does what they do.
  const auto does_the_same = [&](const Segment& each) {
    return 4 * std::popcount(typical.tokens & ~each.tokens) < std::popcount(typical.tokens) &&
           (std::popcount(typical.tokens) < 12 || 2 * each.length > typical.length);
  };
  segments.erase(segments.begin(), std::ranges::find_if(segments, does_the_same));
  // The last may be one of every Nth, which do a little more. One that does much more has left the loop.
  const auto is_within = [&](const Segment& each) {
    return looks_like(each, typical) ||
           (does_the_same(each) && std::popcount(each.tokens & ~typical.tokens) <= 2 &&
            extra_calls(each, typical, tokens) <= typical.length + 2);
  };
  while (!segments.empty() && !is_within(segments.back())) segments.pop_back();

  std::vector<Nanoseconds> regular;  // The times of those that look like the typical one.
  regular.reserve(segments.size());
  for (const Segment& each : segments) {
    if (looks_like(each, typical)) regular.push_back(each.time(tokens));
  }
  if (regular.size() + 1 < fewest_iterations) return std::nullopt;
  found.regular_share = ratio(std::ssize(regular), std::ssize(segments));
  // One slow segment, such as the first, must not decide.
  const std::size_t regular_count = regular.size();
  const Nanoseconds most = regular_count < 3 ? std::ranges::min(regular) : 5 * median_of(std::move(regular));
  for (const Segment& each : segments) {
    // Where every Nth does more, that is the loop's time too.
    if (found.regular_share > 0.8 || looks_like(each, typical))
      found.mass += static_cast<double>(std::min(each.time(tokens), most));
  }
  // An anchor that comes twice in each iteration cuts it into unlike halves, and is a last resort.
  if (found.regular_share < 0.6) found.mass /= 2;
  // The last iteration has no segment.
  found.mass *= 1 + 1 / static_cast<double>(regular_count);
  for (const CallToken& token : tokens.subspan(typical.start, typical.length)) {
    found.launches = found.launches || token.launches;
    found.crosses = found.crosses || token.uploads || token.downloads || token.waits ||
                    token.thread != tokens[typical.start].thread;
  }
  const std::span<const CallToken> usual_tokens = tokens.subspan(typical.start, typical.length);
  found.exchanges = std::ranges::any_of(usual_tokens, [](const CallToken& token) { return token.uploads; }) &&
                    std::ranges::any_of(usual_tokens, [](const CallToken& token) { return token.downloads; });
  return found;
}

/// Tokens of one count mostly stand for one loop, so one of each count is tried, and a kernel where there is
/// one.
std::vector<std::uint32_t> choose_anchors(std::span<const CallToken> tokens) {
  struct Tally {
    std::size_t count = 0;
    std::size_t first = 0;
    std::size_t last = 0;
  };
  std::vector<Tally> tallies;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].id >= tallies.size()) tallies.resize(tokens[i].id + 1);
    Tally& tally = tallies[tokens[i].id];
    if (tally.count++ == 0) tally.first = i;
    tally.last = i;
  }
  const auto reach = [&](std::uint32_t id) {
    return tokens[tallies[id].last].time() - tokens[tallies[id].first].time();
  };
  std::vector<std::uint32_t> ids(tallies.size());
  std::iota(ids.begin(), ids.end(), 0);
  std::erase_if(ids, [&](std::uint32_t id) { return tallies[id].count < fewest_iterations; });
  std::ranges::stable_sort(ids, std::greater(), [&](std::uint32_t id) {
    return std::pair(tokens[tallies[id].first].launches, reach(id));
  });
  // Two loops in turn may have the same count, so anchors are told apart by where they are too.
  std::map<std::pair<std::size_t, std::size_t>, std::uint32_t> by_count;
  for (const std::uint32_t id : ids)
    by_count.try_emplace({tallies[id].count, 4 * (tallies[id].first + tallies[id].last) / tokens.size()}, id);
  std::vector<std::uint32_t> anchors;
  anchors.reserve(by_count.size());
  for (const auto& [key, id] : by_count) anchors.push_back(id);
  // An anchor that reaches over little time cannot win.
  const std::size_t most = std::clamp<std::size_t>(40'000'000 / tokens.size(), 16, 200);
  if (anchors.size() > most) {
    std::ranges::stable_sort(anchors, std::greater(),
                             [&](std::uint32_t id) { return tallies[id].last - tallies[id].first; });
    anchors.resize(most);
  }
  return anchors;
}

/// Whether `inner`, which repeats within each iteration of `outer`, is the program's real step.
bool is_the_step(const Repetition& inner, const Repetition& outer, std::span<const CallToken> tokens) {
  if (inner.regular_share < 0.7 || inner.typical.length * 3 > outer.typical.length * 2) return false;
  if (!inner.launches) return !outer.launches;
  if (inner.crosses) return true;
  // Kernels alone are the step if the outer loop only adds a look at the result now and then. With new input
  // or other kernels, they are the layers of one step.
  std::uint64_t other_kernels = 0;
  for (const CallToken& token : tokens.subspan(outer.typical.start, outer.typical.length)) {
    if (token.uploads) return false;
    if (token.launches) other_kernels |= bit_of(token) & ~inner.typical.tokens;
  }
  constexpr std::size_t many_steps = 5;
  return std::popcount(other_kernels) <= 1 && outer.typical.length >= many_steps * inner.typical.length;
}

/// How many tokens before its anchor an iteration starts.
std::size_t lead_of(const Repetition& loop, std::span<const CallToken> tokens) {
  const std::size_t length = loop.typical.length;
  const std::span<const CallToken> typical = tokens.subspan(loop.typical.start, length);
  // The loop reaches as far before its first anchor, and after its last, as the tokens there match.
  std::size_t before = 0;
  while (before + 1 < length && before < loop.start() &&
         tokens[loop.start() - before - 1].id == typical[length - before - 1].id)
    ++before;
  std::size_t after = 0;
  while (after < length && loop.end() + after < tokens.size() &&
         tokens[loop.end() + after].id == typical[after].id)
    ++after;
  const bool fits = before + after >= length;
  // Where that leaves a choice, an iteration starts with its uploads, or else after its wait.
  std::size_t best = fits ? length - after : 0;
  int best_score = 0;
  for (std::size_t lead = best; lead <= (fits ? before : length - 1); ++lead) {
    const CallToken& first = typical[(length - lead) % length];
    const CallToken& last = typical[length - lead - 1];
    const bool starts_uploads = first.uploads && !last.uploads;
    const bool follows_wait = (last.waits || last.downloads) && !last.uploads && !first.downloads &&
                              (!first.waits || first.uploads);
    const int score = (starts_uploads ? 2 : 0) + (follows_wait ? 1 : 0);
    if (score > 0 && score >= best_score) std::tie(best, best_score) = std::pair(lead, score);
  }
  return best;
}

/// Finds the call with which each iteration starts. Inner counts vary, so it is known by its token, and by
/// its distance from the anchor only where that fails.
class IterationStarts {
 public:
  IterationStarts(const Repetition& loop, std::span<const CallToken> tokens, std::size_t lead)
      : tokens_(tokens), typical_(loop.typical), lead_(lead) {
    if (lead == 0) return;
    const std::span<const CallToken> leading = tokens.subspan(typical_.start + typical_.length - lead, lead);
    opening_ = leading.front().id;
    openings_ =
        std::ranges::count_if(leading, [this](const CallToken& token) { return token.id == opening_; });
  }

  /// Of the iteration that has this anchor. `earliest` is just after the anchor before it.
  std::size_t before(std::size_t anchor, std::size_t earliest) const {
    std::ptrdiff_t left = openings_;
    for (std::size_t i = anchor; left > 0 && i-- > earliest;) {
      if (tokens_[i].id == opening_ && --left == 0) return i;
    }
    return anchor - std::min(anchor, lead_);
  }

  /// The first iteration reaches back no further than the loop's own calls do.
  std::size_t before_first(std::size_t anchor) const {
    std::size_t earliest = anchor;
    while (earliest > 0 && (bit_of(tokens_[earliest - 1]) & typical_.tokens) != 0 &&
           tokens_[earliest - 1].id != tokens_[anchor].id)
      --earliest;
    return before(anchor, earliest);
  }

 private:
  std::span<const CallToken> tokens_;
  Segment typical_;
  std::size_t lead_;
  std::uint32_t opening_ = 0;    ///< The token with which the typical iteration starts.
  std::ptrdiff_t openings_ = 0;  ///< How often that comes before the anchor.
};

}  // namespace

std::vector<std::size_t> find_period(std::span<const CallToken> tokens) {
  if (tokens.size() < fewest_iterations) return {};
  std::vector<Repetition> found;
  for (const std::uint32_t anchor : choose_anchors(tokens)) {
    // The segments of all would take more memory than the tokens do, so only the last one's are kept.
    if (!found.empty()) found.back().segments = std::vector<Segment>();
    if (std::optional<Repetition> each = repetition_at(tokens, anchor)) found.push_back(std::move(*each));
  }
  if (found.empty()) return {};
  // A loop of copies in one direction loads or saves data, and is the main one only where no kernels repeat
  // for long.
  const double longest = std::ranges::max_element(found, {}, &Repetition::mass)->mass;
  if (std::ranges::any_of(found,
                          [&](const Repetition& each) { return each.launches && 50 * each.mass > longest; }))
    std::erase_if(found, [](const Repetition& each) { return !each.launches && !each.exchanges; });
  const double most = std::ranges::max_element(found, {}, &Repetition::mass)->mass;
  std::erase_if(found, [&](const Repetition& each) { return each.mass < 0.6 * most; });
  std::ranges::stable_sort(found, std::greater(), [](const Repetition& each) { return each.typical.length; });
  const Repetition* loop = &found.front();
  for (const Repetition& other : found) {
    const bool is_as_long = 10 * other.typical.length > 9 * loop->typical.length;
    if (is_as_long ? other.mass > 1.1 * loop->mass : is_the_step(other, *loop, tokens)) loop = &other;
  }

  if (loop->segments.empty()) {
    const std::uint32_t anchor = loop->anchor;
    found.clear();
    loop = &found.emplace_back(repetition_at(tokens, anchor).value_or(Repetition()));
  }
  const std::size_t lead = lead_of(*loop, tokens);
  std::vector<std::size_t> starts;
  starts.reserve(loop->segments.size() + 2);
  const IterationStarts finder(*loop, tokens, lead);
  std::size_t last_anchor = 0;
  const auto add = [&](std::size_t anchor) {
    starts.push_back(starts.empty() ? finder.before_first(anchor)
                                    : std::max(finder.before(anchor, last_anchor + 1), starts.back() + 1));
    last_anchor = anchor;
  };
  // An anchor that comes once more in some iterations, as a download for a checkpoint does, starts no
  // iteration of its own.
  bool is_open = false;
  for (const Segment& each : loop->segments) {
    if (!is_open) add(each.start);
    is_open = loop->launches && std::ranges::none_of(tokens.subspan(each.start, each.length),
                                                     [](const CallToken& token) { return token.launches; });
  }
  if (!is_open) add(loop->end());
  // The last iteration ends where its calls stop being the loop's, or after as many as is usual.
  std::size_t end = loop->end() + 1;
  while (end < std::min(tokens.size(), last_anchor + loop->typical.length - lead) &&
         (bit_of(tokens[end]) & loop->typical.tokens) != 0)
    ++end;
  starts.push_back(end);
  return starts;
}

}  // namespace copyscope
