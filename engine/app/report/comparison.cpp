#include "engine/app/report/comparison.h"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "engine/app/report/facts.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/text_table.h"
#include "engine/app/report/verdict.h"
#include "engine/experiment/protocol/json.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr std::int64_t fewest_for_a_spread = 3;

Timing trusted_time(RunRef side) {
  Timing time = *side.run->time();
  const double least = side.sweep->source == Source::Simulated ? 0
                       : time.samples < fewest_for_a_spread    ? 0.02
                                                               : 0.005;
  const Nanoseconds margin = std::llround(least * static_cast<double>(time.median));
  time.low = std::min(time.low, time.median - margin);
  time.high = std::max(time.high, time.median + margin);
  return time;
}

/// With a decimal where it is small, as a threshold may lie there.
std::string fine_percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

std::string change_text(double a, double b) {
  if (a == b) return "same";
  if (a == 0 || b == 0) return "";
  return b / a >= 2 ? "×" + format_significant(b / a)
                    : (b > a ? "+" : "−") + fine_percent(std::abs(b / a - 1));
}

std::vector<Difference> differences_of(const Run& a, const Run& b) {
  std::vector<Difference> rows;
  const auto add = [&](const std::string& label, const auto& figure, const auto& format) {
    const std::optional<double> first = figure(a);
    const std::optional<double> other = figure(b);
    if (first.value_or(0) == 0 && other.value_or(0) == 0) return;
    rows.push_back({label, first ? format(*first) : "unknown", other ? format(*other) : "unknown",
                    first && other ? change_text(*first, *other) : ""});
  };
  const auto total = [](const auto& part) {
    return [part](const Run& run) -> std::optional<double> {
      return main_device(run) == nullptr ? std::nullopt
                                         : std::optional<double>(std::invoke(part, *main_device(run)));
    };
  };
  const auto size = [](double bytes) { return format_size(std::llround(bytes)); };
  const auto count = [](double number) { return format_count(std::llround(number)); };
  add(
      "End to end",
      [](const Run& run) { return run.time() ? std::optional<double>(run.time()->median) : std::nullopt; },
      format_duration);
  for (const auto& [run, text] : {std::pair{&a, &Difference::a}, {&b, &Difference::b}}) {
    if (run->samples.size() > 1 && !rows.empty()) rows.front().*text += ' ' + format_spread(*run->time());
  }
  for (int number = 0; number < cause_count; ++number) {
    const auto cause = static_cast<Cause>(number);
    add(
        cause_title({cause}),
        [cause](const Run& run) -> std::optional<double> {
          if (main_budget(run) == nullptr) return std::nullopt;
          Nanoseconds sum = 0;
          for (const TimeShare& share : main_budget(run)->shares)
            sum += share.cause == cause ? share.time : 0;
          return sum;
        },
        [](double time) { return time == 0 ? "none" : format_duration(time); });
  }
  add("Copies", total(&DeviceTotals::copies), count);
  add("Kernels", total(&DeviceTotals::kernels), count);
  for (const auto& [name, part] :
       {std::pair{"Upload", &DeviceTotals::upload}, {"Download", &DeviceTotals::download}}) {
    const auto direction = part;
    add(std::string(name) + "ed", total([=](const DeviceTotals& each) { return (each.*direction).bytes; }),
        size);
    add(std::string(name) + " on the wire",
        total([=](const DeviceTotals& each) { return (each.*direction).wire_bandwidth(); }),
        format_bandwidth);
  }
  return rows;
}

std::vector<std::string> caveats_of(RunRef a, RunRef b) {
  std::vector<std::string> caveats;
  if (a.sweep->source != b.sweep->source)
    caveats.push_back(
        fmt::format("A is {} and B is {}.", name_of(a.sweep->source), name_of(b.sweep->source)));
  if (a.sweep->device.name != b.sweep->device.name) caveats.emplace_back("They are of different GPUs.");
  if (a.run->moves_other_data_than(*b.run)) caveats.emplace_back("They move different amounts of data.");
  const auto unrepeated = [](RunRef side) {
    return side.sweep->source != Source::Simulated && std::ssize(side.run->samples) < fewest_for_a_spread;
  };
  if (unrepeated(a) || unrepeated(b))
    caveats.emplace_back("A run that was not repeated is taken to vary by ±2%.");
  return caveats;
}

std::string side_line(char letter, RunRef side) {
  const std::string& name = side.run->name;
  return fmt::format("{}: {}{}. {}.\n", letter, name == side.sweep->name ? "" : side.sweep->name + ": ", name,
                     side.sweep->provenance());
}

}  // namespace

std::string_view name_of(Outcome outcome) {
  constexpr std::array<std::string_view, 4> names{"faster", "slower", "too-close", "invalid"};
  return names.at(static_cast<std::size_t>(outcome));
}

Comparison compare_runs(RunRef a, RunRef b) {
  Comparison result{.differences = differences_of(*a.run, *b.run)};
  for (const auto& [letter, run] : {std::pair{'B', b.run}, {'A', a.run}}) {
    const bool partial =
        std::ranges::any_of(std::array{"program-failed", "cut-short", "no-gpu-work", "not-traced",
                                       "file-left-out", "not-written"},
                            [whole = run](const char* code) { return whole->has_diagnostic(code); });
    if (run->sound() && run->time()->median > 0 && !partial) continue;
    result.brief = "cannot be compared";
    result.verdict = fmt::format("{} {}, so the times cannot be compared.", letter,
                                 partial ? "is not a whole recording of a program that succeeded"
                                 : run->verified == false ? "has wrong data"
                                                          : "failed");
    return result;
  }
  const Timing first = trusted_time(a);
  const Timing other = trusted_time(b);
  const double times = ratio(other.median, first.median);
  result.change = times - 1;
  result.caveats = caveats_of(a, b);
  result.outcome = first.too_close_to_call(other) ? Outcome::TooClose
                   : times < 1                    ? Outcome::Faster
                                                  : Outcome::Slower;
  if (result.outcome == Outcome::TooClose) {
    result.brief = "too close to call";
    result.verdict = times == 1
                         ? "Too close to call: the times are the same."
                         : fmt::format("Too close to call: the times differ by {}, and their spreads touch.",
                                       fine_percent(std::abs(times - 1)));
    return result;
  }
  result.brief = times <= 1 / 1.5 ? format_significant(1 / times) + "× as fast"
                 : times >= 1.5
                     ? format_significant(times) + "× as long"
                     : fine_percent(std::abs(times - 1)) + (times < 1 ? " less time" : " more time");
  result.verdict = fmt::format("B is {}: {}, {} against {}.", name_of(result.outcome), result.brief,
                               format_duration(static_cast<double>(other.median)),
                               format_duration(static_cast<double>(first.median)));
  return result;
}

std::string label_beside(RunRef own, RunRef other) {
  std::string label = own.run->label();
  if (own.sweep->name != other.sweep->name && own.sweep->name != label)
    label = own.sweep->name + ", " + label;
  if (const auto time = own.run->time()) label += " · " + format_duration(static_cast<double>(time->median));
  if (own.sweep->provenance() != other.sweep->provenance()) label += " · " + own.sweep->provenance();
  return label;
}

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
  const auto side = [](RunRef each) {
    Ordered json{{"name", each.run->name}, {"source", name_of(each.sweep->source)}, {"time_ns", nullptr}};
    if (const auto time = each.run->time())
      json["time_ns"] = {
          {"median", time->median}, {"low", time->low}, {"high", time->high}, {"samples", time->samples}};
    return json;
  };
  Ordered all = Ordered::array();
  for (const auto& [a, b] : pairs) {
    const Comparison each = compare_runs(a, b);
    all.push_back({{"a", side(a)},
                   {"b", side(b)},
                   {"verdict", name_of(each.outcome)},
                   {"change", each.change},
                   {"message", each.verdict},
                   {"caveats", each.caveats}});
  }
  return json_text(Ordered{{"format", 1}, {"comparisons", all}}, 2) + '\n';
}

}  // namespace copyscope
