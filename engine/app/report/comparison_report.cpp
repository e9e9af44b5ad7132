// Which runs `copyscope compare` pairs, and what it prints of them.
#include <algorithm>
#include <cmath>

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
  std::vector<TextRow> rows;
  std::string text;
  const Comparison first = compare_runs(pairs.front().first, pairs.front().second);
  if (pairs.size() == 1) {
    rows.push_back({"", "A", "B", "change"});
    for (const Difference& each : first.differences)
      rows.push_back({each.label, each.a, each.b, each.change});
    text = side_line('A', pairs.front().first) + side_line('B', pairs.front().second) + '\n' +
           format_table(rows, "lrrr") + '\n' + first.verdict + '\n';
  } else {
    rows.push_back({"run", "A", "B", "B is", ""});
    for (const auto& [a, b] : pairs) {
      const Comparison each = compare_runs(a, b);
      const Difference time = each.differences.empty() ? Difference() : each.differences.front();
      rows.push_back({a.run->name, time.a, time.b,
                      each.outcome <= Outcome::Slower ? std::string(name_of(each.outcome)) : each.brief,
                      each.outcome <= Outcome::Slower ? each.brief : ""});
    }
    const auto [a, b] = pairs.front();
    text = fmt::format("A: {}. {}.\nB: {}. {}.\n\n{}\n", a.sweep->name, a.sweep->provenance(), b.sweep->name,
                       b.sweep->provenance(), format_table(rows, "lrrll"));
    if (const std::size_t alone = a.sweep->runs.size() + b.sweep->runs.size() - 2 * pairs.size(); alone > 0)
      text +=
          counted(static_cast<std::int64_t>(alone), "run has", "runs have") + " no twin of the same name.\n";
    text += "For one pair in full, use --run-a N and --run-b N.\n";
  }
  for (const std::string& caveat : first.caveats) text += caveat + '\n';
  return printable(text);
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
