#include "engine/experiment/format/extrapolation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "engine/experiment/format/edits.h"
#include "engine/experiment/format/limits.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// A pass that takes longer is not waited for, as each run has several.
constexpr double longest_pass = 60 * second;
/// A part of this size is long enough for a pipeline to fill, and short enough for sixteen of them to be run.
constexpr double operations_in_part = 200'000;
constexpr double time_of_part = 1 * second;
constexpr std::size_t most_cuts = 4;
/// The longer length is this many times the shorter, so that their difference stands out from the noise.
constexpr std::int64_t length_ratio = 4;

/// How many times too large a part is.
double excess_of(const Cost& cost) {
  return std::max(cost.operations / operations_in_part, rough_time(cost) / time_of_part);
}

/// Loops that could be cut together.
struct LoopGroup {
  std::vector<Node*> nodes{};
  double rounds = 0;
  /// After how many rounds their streams, their slots and their `every` blocks start over.
  std::int64_t period = 1;

  void set_rounds(std::int64_t count) const {
    for (Node* node : nodes) (node->form == Node::Form::Chunks ? node->first : node->times) = count;
  }
};

std::int64_t common_period(std::int64_t a, std::int64_t b) {
  // A loop with a longer period is too short to be cut anyway.
  constexpr std::int64_t longest = std::int64_t{1} << 30;
  return std::min(longest, std::lcm(std::min(a, longest), std::clamp<std::int64_t>(b, 1, longest)));
}

/// Of the `every` blocks that count the rounds of the loop around `nodes`.
std::int64_t period_within(const std::vector<Node>& nodes) {
  std::int64_t period = 1;
  for (const Node& node : nodes) {
    if (node.form == Node::Form::Every) period = common_period(period, node.times);
    if (node.form != Node::Form::Repeat && node.form != Node::Form::Chunks)
      period = common_period(period, period_within(node.body));
  }
  return period;
}

/// By depth, kind and rounds.
using LoopGroups = std::map<std::tuple<int, Node::Form, double>, LoopGroup>;

void gather_loops(std::vector<Node>& nodes, int depth, bool in_chunks, LoopGroups& groups) {
  for (Node& node : nodes) {
    // The loops that copy a box share their step's path. They are not in the file, so they cannot be cut.
    const bool is_block = !node.body.empty() && node.body.front().spot.path != node.spot.path;
    if (!is_block) continue;
    const bool is_chunks = node.form == Node::Form::Chunks;
    const double rounds = is_chunks
                              ? std::min(ratio(node.extent, node.chunk), static_cast<double>(node.first))
                              : static_cast<double>(node.times);
    // Inner chunks cut only the outer slice, whose size may differ from one to the next.
    const bool is_loop = (is_chunks ? !in_chunks : node.form == Node::Form::Repeat) && rounds > 1;
    if (is_loop) {
      LoopGroup& group = groups[{depth, node.form, rounds}];
      group.nodes.push_back(&node);
      group.rounds = rounds;
      for (const std::int64_t period :
           {period_within(node.body), std::int64_t{node.streams}, node.ring_slots})
        group.period = common_period(group.period, period);
    }
    gather_loops(node.body, depth + (is_loop ? 1 : 0), in_chunks || is_chunks, groups);
  }
}

/// The outermost loops whose shortening takes away a good part of the work, or else those that take away the
/// most.
LoopGroups::iterator best_to_cut(const Program& program, LoopGroups& groups, double excess) {
  constexpr double good_part = 0.3;
  constexpr int most_tried = 32;
  auto best = groups.end();
  double least = excess;
  int tried = 0;
  for (auto each = groups.begin(); each != groups.end() && tried < most_tried; ++each) {
    const LoopGroup& group = each->second;
    if (group.rounds < static_cast<double>(2 * length_ratio * group.period)) continue;
    ++tried;
    std::vector<std::pair<std::int64_t, std::int64_t>> before;
    before.reserve(group.nodes.size());
    for (const Node* node : group.nodes) before.emplace_back(node->first, node->times);
    group.set_rounds(length_ratio * group.period);
    const double left = excess_of(cost_of(program));
    for (std::size_t i = 0; i < before.size(); ++i)
      std::tie(group.nodes[i]->first, group.nodes[i]->times) = before[i];
    if (left < (1 - good_part) * excess) return each;
    if (left < least) std::tie(best, least) = std::pair(each, left);
  }
  return best;
}

}  // namespace

double rough_time(const Cost& cost) {
  constexpr double time_of_operation = 3 * microsecond;
  constexpr double bytes_in_ns = 50;
  constexpr double multiply_adds_in_ns = 10'000;
  return cost.operations * time_of_operation + cost.moved_bytes / bytes_in_ns +
         cost.multiply_adds / multiply_adds_in_ns + cost.kernel_time;
}

double Shortening::weight(std::size_t part) const {
  double all = 1;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    const LoopCut& cut = cuts[i];
    const double of_longer =
        (cut.rounds - static_cast<double>(cut.shorter)) / static_cast<double>(cut.longer - cut.shorter);
    all *= (part >> i & 1U) != 0 ? of_longer : 1 - of_longer;
  }
  return all;
}

Shortening shorten(Program program, const Cost& whole) {
  Shortening shortening{.longest_part = whole};
  if (whole.operations <= limits::operations_in_run && rough_time(whole) <= longest_pass) return shortening;
  LoopGroups groups;
  gather_loops(program.nodes, 0, false, groups);
  // A part that is a little too large is better than twice as many parts.
  constexpr double tolerated_excess = 3;
  for (double excess = excess_of(whole); excess > tolerated_excess && shortening.cuts.size() < most_cuts;
       excess = excess_of(shortening.longest_part)) {
    const auto chosen = best_to_cut(program, groups, excess);
    if (chosen == groups.end()) break;
    const LoopGroup& group = chosen->second;
    const double periods =
        std::floor(group.rounds / excess / static_cast<double>(length_ratio * group.period));
    LoopCut& cut = shortening.cuts.emplace_back(
        LoopCut{.is_of_chunks = group.nodes.front()->form == Node::Form::Chunks, .rounds = group.rounds});
    cut.shorter = std::llround(std::max(1.0, periods)) * group.period;
    cut.longer = length_ratio * cut.shorter;
    for (const Node* node : group.nodes) cut.loops.push_back(node->spot.path);
    group.set_rounds(cut.longer);
    shortening.longest_part = cost_of(program);
    groups.erase(chosen);
  }
  return shortening;
}

Experiment part_of(Experiment experiment, const Point& point, const Shortening& shortening,
                   std::size_t part) {
  for (std::size_t i = 0; i < shortening.cuts.size(); ++i) {
    const LoopCut& cut = shortening.cuts[i];
    for (const StepPath& loop : cut.loops)
      step_at(experiment, loop)
          .fields.set(cut.is_of_chunks ? "first" : "times",
                      std::to_string((part >> i & 1U) != 0 ? cut.longer : cut.shorter));
  }
  for (Parameter& parameter : experiment.parameters) {
    const Setting& setting = *std::ranges::find(point, parameter.name, &Setting::name);
    // A parameter of one value keeps its text, since the result of its formula, such as a list, may not read
    // back.
    if (!setting.swept && !parameter.range) continue;
    parameter.values = {setting.exact_text()};
    parameter.range.reset();
  }
  std::erase_if(experiment.steps, [&](const Step& step) {
    return step.kind == StepKind::Variant && step.fields.text("name") != variant_of(point);
  });
  return experiment;
}

std::string describe_cuts(const Shortening& shortening) {
  std::vector<std::string> words;
  words.reserve(shortening.cuts.size());
  for (const LoopCut& cut : shortening.cuts)
    words.push_back(
        fmt::format("{} of {}", format_count(cut.longer),
                    counted(std::llround(std::ceil(cut.rounds)), cut.is_of_chunks ? "chunk" : "round")));
  return join_words(words, "and");
}

}  // namespace copyscope
