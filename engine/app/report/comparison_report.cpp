// Which runs `copyscope compare` pairs, and what it prints of them.
#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "engine/app/report/comparison.h"
#include "engine/app/report/text_table.h"
#include "engine/experiment/protocol/json.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string side_line(char letter, RunRef side) {
  const std::string& name = side.run->name;
  return fmt::format("{}: {}{}. {}.\n", letter, name == side.sweep->name ? "" : side.sweep->name + ": ", name,
                     side.sweep->provenance());
}

std::string one_pair_text(RunRef a, RunRef b) {
  const Comparison comparison = compare_runs(a, b);
  std::vector<TextRow> rows{{"", "A", "B", "change"}};
  for (const Difference& each : comparison.differences)
    rows.push_back({each.label, each.a, each.b, each.change});
  std::string text = side_line('A', a) + side_line('B', b) + '\n' + format_table(rows, "lrrr") + '\n' +
                     comparison.verdict + '\n';
  for (const std::string& caveat : comparison.caveats) text += caveat + '\n';
  return text;
}

/// Each caveat once, with the names of the runs that have it unless all do.
std::string caveat_lines(const RunPairs& pairs, const std::vector<Comparison>& comparisons) {
  constexpr std::size_t most_named = 3;
  std::set<std::string_view> said;
  std::string text;
  for (const Comparison& comparison : comparisons) {
    for (const std::string& caveat : comparison.caveats) {
      if (!said.insert(caveat).second) continue;
      std::vector<std::string> names;
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        if (std::ranges::count(comparisons[i].caveats, caveat) > 0)
          names.push_back(in_quotes(pairs[i].first.run->name));
      }
      if (names.size() < pairs.size())
        text += fmt::format("For {}: ", names.size() > most_named ? counted(std::ssize(names), "run")
                                                                  : join_words(names, "and"));
      text += caveat + '\n';
    }
  }
  return text;
}

std::string several_pairs_text(const RunPairs& pairs) {
  std::vector<Comparison> comparisons;
  std::vector<TextRow> rows{{"run", "A", "B", "B is", ""}};
  for (const auto& [a, b] : pairs) {
    const Comparison& each = comparisons.emplace_back(compare_runs(a, b));
    const Difference time = each.differences.empty() ? Difference() : each.differences.front();
    const bool differs = each.outcome == Outcome::Faster || each.outcome == Outcome::Slower;
    rows.push_back({a.run->name, time.a, time.b, differs ? std::string(name_of(each.outcome)) : each.brief,
                    differs ? each.brief : ""});
  }
  const auto [a, b] = pairs.front();
  std::string text = fmt::format("A: {}. {}.\nB: {}. {}.\n\n{}\n", a.sweep->name, a.sweep->provenance(),
                                 b.sweep->name, b.sweep->provenance(), format_table(rows, "lrrll"));
  if (const std::size_t alone = a.sweep->runs.size() + b.sweep->runs.size() - 2 * pairs.size(); alone > 0)
    text +=
        counted(static_cast<std::int64_t>(alone), "run has", "runs have") + " no twin of the same name.\n";
  return text + "For one pair in full, use --run-a N and --run-b N.\n" + caveat_lines(pairs, comparisons);
}

}  // namespace

RunIndex twin_in(const Session& session, const std::string& name) {
  RunIndex index = *session.first_to_show();
  const std::vector<Run>& runs = session.sweeps[index.sweep].runs;
  if (const auto twin = std::ranges::find(runs, name, &Run::name); twin != runs.end())
    index.run = twin - runs.begin();
  return index;
}

RunPairs pair_runs(const Session& a, const Session& b) {
  RunPairs pairs;
  const Sweep& first = a.sweeps.back();
  const Sweep& other = b.sweeps.back();
  for (const Run& run : first.runs) {
    if (const auto twin = std::ranges::find(other.runs, run.name, &Run::name); twin != other.runs.end())
      pairs.push_back({{&first, &run}, {&other, &*twin}});
  }
  const auto shown = [](const Session& session) {
    const RunIndex index = *session.first_to_show();
    return RunRef{&session.sweeps[index.sweep], &session.run(index)};
  };
  return pairs.empty() ? RunPairs{{shown(a), shown(b)}} : pairs;
}

std::string comparison_text(const RunPairs& pairs) {
  return printable(pairs.size() == 1 ? one_pair_text(pairs.front().first, pairs.front().second)
                                     : several_pairs_text(pairs));
}

std::string comparison_json(const RunPairs& pairs) {
  using Ordered = nlohmann::ordered_json;
  const auto timing = [](const std::optional<Timing>& time) {
    return time ? Ordered{{"median", time->median},
                          {"low", time->low},
                          {"high", time->high},
                          {"samples", time->samples}}
                : Ordered();
  };
  const auto side = [&](RunRef each, const std::optional<Timing>& compared) {
    return Ordered{{"name", each.run->name},
                   {"source", name_of(each.sweep->source)},
                   {"time_ns", timing(each.run->time())},
                   {"compared_ns", timing(compared)}};
  };
  Ordered all = Ordered::array();
  for (const auto& [a, b] : pairs) {
    const Comparison each = compare_runs(a, b);
    Ordered kernels = Ordered::array();
    for (const KernelDifference& kernel : each.kernels) {
      kernels.push_back({{"name", kernel.name},
                         {"a", {{"count", kernel.counts[0]}, {"total_ns", std::llround(kernel.times[0])}}},
                         {"b", {{"count", kernel.counts[1]}, {"total_ns", std::llround(kernel.times[1])}}}});
    }
    all.push_back({{"a", side(a, each.times[0])},
                   {"b", side(b, each.times[1])},
                   {"basis", name_of(each.basis)},
                   {"verdict", name_of(each.outcome)},
                   {"change", each.change},
                   {"message", each.verdict},
                   {"caveats", each.caveats},
                   {"kernels", kernels}});
  }
  return json_text(Ordered{{"format", 1}, {"comparisons", all}}, 2) + '\n';
}

}  // namespace copyscope
