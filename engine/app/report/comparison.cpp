#include "engine/app/report/comparison.h"

#include <array>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "engine/app/report/facts.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/program_report.h"
#include "engine/app/report/text_table.h"
#include "engine/app/report/verdict.h"
#include "profiling/analysis/breakdown.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr std::int64_t fewest_for_a_spread = 3;

/// The time with the least spread that compare_runs allows it.
Timing trusted_time(RunRef side, Timing time) {
  constexpr double if_repeated = 0.005;
  constexpr double if_not_repeated = 0.02;
  if (side.sweep->source == Source::Simulated) return time;
  const double least = time.samples < fewest_for_a_spread ? if_not_repeated : if_repeated;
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
  if (std::abs(a - b) < 0.0005 * std::abs(a) || a == b) return "same";
  if (a == 0 || b == 0) return "";
  if (b / a >= 2) return "×" + format_significant(b / a);
  return (b > a ? "+" : "−") + fine_percent(std::abs(b / a - 1));
}

/// `times` is B's time over A's.
std::string brief_of(double times) {
  // From here on, a factor is easier to read than a percentage.
  constexpr double large = 1.5;
  if (times <= 1 / large) return format_significant(1 / times) + "× as fast";
  if (times >= large) return format_significant(times) + "× as long";
  return fine_percent(std::abs(times - 1)) + (times < 1 ? " less time" : " more time");
}

/// What is wrong with a run whose time cannot be compared. Empty if it can be.
std::string_view flaw_of(const Run& run) {
  for (const char* code :
       {"program-failed", "cut-short", "no-gpu-work", "not-traced", "file-left-out", "not-written"}) {
    if (run.has_diagnostic(code)) return "is not a whole recording of a program that succeeded";
  }
  if (run.sound() && run.time()->median > 0) return "";
  return run.verified == false ? "has wrong data" : "failed";
}

/// An iteration's count need not be whole.
std::string count_text(double number) {
  return number < 100 && number != std::round(number) ? format_significant(number)
                                                      : format_count(std::llround(number));
}

Difference time_difference(const ComparedTimes& times) {
  constexpr std::array labels{"Each iteration", "In the range", "After CUDA's start-up", "End to end"};
  const auto text = [](const std::optional<Timing>& time) {
    if (!time) return std::string("unknown");
    return time_text(time->median) + (time->samples > 1 ? ' ' + format_spread(*time) : "");
  };
  const std::optional<Timing>& a = times.a.time;
  const std::optional<Timing>& b = times.b.time;
  return {times.by_means ? "The mean iteration" : labels.at(static_cast<std::size_t>(times.basis)), text(a),
          text(b), a && b ? change_text(static_cast<double>(a->median), static_cast<double>(b->median)) : ""};
}

/// On the basis of iterations, the totals are of one.
std::vector<Difference> differences_of(const ComparedTimes& times) {
  std::vector<Difference> rows;
  if (times.a.time || times.b.time) rows.push_back(time_difference(times));
  const auto add = [&](const std::string& label, const auto& figure, const auto& format,
                       bool is_rate = false) {
    const auto of = [&](const ComparedSide& side) {
      const std::optional<double> all = figure(side.run);
      return all && !is_rate ? std::optional(*all / side.units) : all;
    };
    const std::optional<double> first = of(times.a);
    const std::optional<double> other = of(times.b);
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
  for (int number = 0; number < cause_count; ++number) {
    const auto cause = static_cast<Cause>(number);
    add(
        cause_title({cause}),
        [cause](const Run& run) -> std::optional<double> {
          if (main_budget(run) == nullptr) return std::nullopt;
          return main_budget(run)->time_of(cause);
        },
        [](double time) { return time == 0 ? "none" : format_duration(time); });
  }
  add("Copies", total(&DeviceTotals::copies), count_text);
  add("Kernels", total(&DeviceTotals::kernels), count_text);
  for (const auto& [name, part] :
       {std::pair{"Upload", &DeviceTotals::upload}, {"Download", &DeviceTotals::download}}) {
    const auto direction = part;
    add(std::string(name) + "ed", total([=](const DeviceTotals& each) { return (each.*direction).bytes; }),
        size);
    add(std::string(name) + " while copying",
        total([=](const DeviceTotals& each) { return (each.*direction).wire_bandwidth(); }), format_bandwidth,
        true);
  }
  return rows;
}

std::vector<KernelDifference> kernel_differences(const Run& a, const Run& b, const ComparedTimes& times) {
  if (!a.program || !b.program) return {};
  std::map<std::string_view, KernelDifference> by_name;
  for (const std::size_t side : {0, 1}) {
    const Run& run = side == 0 ? a : b;
    const double units =
        (side == 0 ? times.a : times.b).units *
        (job_of(run) == nullptr || run.subject.rank ? 1 : static_cast<double>(job_of(run)->ranks.size()));
    for (const KernelTotals& each :
         times.basis == Basis::Iteration ? run.program->kernels : run.breakdown->kernels.by_name) {
      KernelDifference& own = by_name.try_emplace(each.name, KernelDifference{each.name}).first->second;
      own.counts.at(side) = static_cast<double>(each.count) / units;
      own.times.at(side) = static_cast<double>(each.total) / units;
    }
  }
  std::vector<KernelDifference> all;
  all.reserve(by_name.size());
  for (auto& [name, each] : by_name) all.push_back(std::move(each));
  std::ranges::stable_sort(all, std::greater(), [](const KernelDifference& each) {
    return std::abs(each.times[1] - each.times[0]);
  });
  return all;
}

/// Those that differ by a hundredth of the time that is compared.
void add_kernel_rows(Comparison& comparison) {
  constexpr std::size_t most_rows = 5;
  constexpr std::size_t longest_name = 48;
  const double least = comparison.times[0] ? static_cast<double>(comparison.times[0]->median) / 100 : 0;
  for (const KernelDifference& each :
       std::span(comparison.kernels).first(std::min(most_rows, comparison.kernels.size()))) {
    if (std::abs(each.times[1] - each.times[0]) <= least) return;
    const auto text = [&](std::size_t side) {
      return each.counts.at(side) == 0 ? "none"
                                       : fmt::format("{}× in {}", count_text(each.counts.at(side)),
                                                     format_duration(each.times.at(side)));
    };
    comparison.differences.push_back({"Kernel " + short_kernel_name(each.name, longest_name), text(0),
                                      text(1), change_text(each.times[0], each.times[1]), each.name});
  }
}

/// Empty if the kernels of the two take about the same time.
std::string unequal_work(const ComparedTimes& times) {
  const DeviceTotals* a = main_device(times.a.run);
  const DeviceTotals* b = main_device(times.b.run);
  if (a == nullptr || b == nullptr || a->kernels == 0) return "";
  const double first = static_cast<double>(a->kernels) / times.a.units;
  const double other = static_cast<double>(b->kernels) / times.b.units;
  const double kernel_time = static_cast<double>(b->kernel) / times.b.units /
                             std::max(1.0, static_cast<double>(a->kernel) / times.a.units);
  // A fix may cut or fuse kernels and leave their time, or speed them up and leave their number.
  constexpr double noticeable = 0.05;
  if (std::abs(other / first - 1) < noticeable || std::abs(kernel_time - 1) < noticeable) return "";
  return fmt::format("The work is unequal: B runs {} {} kernels{}, which take {} {} time.",
                     fine_percent(std::abs(other / first - 1)), other < first ? "fewer" : "more",
                     times.basis == Basis::Iteration ? " in an iteration" : "",
                     fine_percent(std::abs(kernel_time - 1)), kernel_time < 1 ? "less" : "more");
}

/// What comparing one iteration with another leaves out.
void add_loop_caveats(const Run& a, const Run& b, const ComparedTimes& times,
                      std::vector<std::string>& caveats) {
  const Loop& first = *headline_loop(a);
  const Loop& other = *headline_loop(b);
  if (first.iterations() != other.iterations())
    caveats.push_back(fmt::format("A has {} iterations and B has {}.",
                                  format_count(static_cast<std::int64_t>(first.iterations())),
                                  format_count(static_cast<std::int64_t>(other.iterations()))));
  if (times.by_means) caveats.emplace_back("Some iterations do more than others, so the means are compared.");
  for (const auto& [letter, loop] : {std::pair{'A', &first}, {'B', &other}}) {
    if (!times.by_means && loop->is_uneven())
      caveats.push_back(fmt::format("{} stalls: its slowest iteration takes {}. The median leaves that out.",
                                    letter, time_text(loop->iteration(loop->slowest()).length())));
  }
  const auto outside = [](const Run& run, const Loop& loop) {
    return std::max<Nanoseconds>(0, run.program->work.length() - loop.steady().length());
  };
  const Nanoseconds change = outside(b, other) - outside(a, first);
  if (20 * std::abs(change) > a.program->work.length())
    caveats.push_back(fmt::format(
        "Outside that loop B takes {} {}: {} against {}, with its warm-up and without CUDA's start-up.",
        time_text(std::abs(change)), change > 0 ? "more" : "less", time_text(outside(b, other)),
        time_text(outside(a, first))));
}

std::vector<std::string> caveats_of(RunRef a, RunRef b, const ComparedTimes& times) {
  std::vector<std::string> caveats;
  if (a.sweep->source != b.sweep->source)
    caveats.push_back(
        fmt::format("A is {} and B is {}.", name_of(a.sweep->source), name_of(b.sweep->source)));
  for (const auto& [letter, side] : {std::pair{'A', a}, {'B', b}}) {
    if (side.run->is_extrapolated())
      caveats.push_back(
          fmt::format("{}'s time is extrapolated, and its other figures are of a part of it.", letter));
    if (const std::optional<std::string> share = tracer_share(*side.run))
      caveats.push_back(fmt::format(
          "{} of {}'s time is the tracer's own, so the program is faster than that.", *share, letter));
  }
  if (a.sweep->device.name != b.sweep->device.name) caveats.emplace_back("They are of different GPUs.");
  if (a.run->subject.is_whole() != b.run->subject.is_whole())
    caveats.emplace_back("Only one of them is limited to a part of its run.");
  if (times.basis == Basis::Iteration) add_loop_caveats(*a.run, *b.run, times, caveats);
  if (std::string unequal = a.run->program && b.run->program ? unequal_work(times) : ""; !unequal.empty())
    caveats.push_back(std::move(unequal));
  if (job_of(*a.run) != nullptr || job_of(*b.run) != nullptr) {
    const auto whose = [](const Run& run, const ComparedSide& side) {
      return main_device(side.run) == nullptr ? "no GPU" : device_title(run, main_device(side.run)->id);
    };
    caveats.push_back(fmt::format(
        "The totals are of {} in A, and of {} in B.{}", whose(*a.run, times.a), whose(*b.run, times.b),
        a.run->subject.rank ? "" : " The rows of kernels are of the average rank."));
    const auto ranks = [](RunRef side) {
      return job_of(*side.run) == nullptr ? 1 : std::ssize(job_of(*side.run)->ranks);
    };
    if (ranks(a) != ranks(b))
      caveats.push_back(fmt::format("A has {}, and B has {}.", counted(ranks(a), "rank"), ranks(b)));
    for (const auto& [letter, job] : {std::pair{'A', job_of(*a.run)}, {'B', job_of(*b.run)}}) {
      if (job != nullptr && job->straggler)
        caveats.push_back(fmt::format("In {}, {} holds up the others.", letter,
                                      list_of_ranks({job->ranks[*job->straggler].title})));
    }
  }
  const auto per_unit = [](const ComparedSide& side) {
    const auto share = [&](Bytes bytes) { return std::llround(static_cast<double>(bytes) / side.units); };
    return Run{.traffic = {share(side.run.traffic.upload), share(side.run.traffic.download)}};
  };
  // A few values more or less in an iteration are no other work.
  const auto moves_data = [&](const ComparedSide& side) {
    const Traffic traffic = per_unit(side).traffic;
    return times.basis != Basis::Iteration || traffic.upload + traffic.download > kibibyte;
  };
  if (per_unit(times.a).moves_other_data_than(per_unit(times.b)) &&
      (moves_data(times.a) || moves_data(times.b)))
    caveats.emplace_back(job_of(*a.run) == nullptr ? "They move different amounts of data."
                                                   : "Over all ranks, they move different amounts of data.");
  const auto unrepeated = [](RunRef side, const ComparedSide& own) {
    return side.sweep->source != Source::Simulated && own.time->samples < fewest_for_a_spread;
  };
  if (unrepeated(a, times.a) || unrepeated(b, times.b))
    caveats.emplace_back(times.basis == Basis::Iteration
                             ? "With so few iterations, the time is taken to vary by ±2%."
                             : "A run that was not repeated is taken to vary by ±2%.");
  return caveats;
}

const char* basis_words(const ComparedTimes& times) {
  if (times.by_means) return " for the mean iteration";
  constexpr std::array words{" for each iteration", " in the range", " for the work after CUDA's start-up",
                             ""};
  return words.at(static_cast<std::size_t>(times.basis));
}

}  // namespace

std::string_view name_of(Outcome outcome) {
  constexpr std::array<std::string_view, 4> names{"faster", "slower", "too-close", "invalid"};
  return names.at(static_cast<std::size_t>(outcome));
}

Comparison compare_runs(RunRef a, RunRef b) {
  const ComparedTimes sides = compared_times(*a.run, *b.run);
  Comparison result{.basis = sides.basis,
                    .times = {sides.a.time, sides.b.time},
                    .starts = {sides.a.start, sides.b.start},
                    .differences = differences_of(sides),
                    .kernels = kernel_differences(*a.run, *b.run, sides)};
  add_kernel_rows(result);
  for (const auto& [letter, run] : {std::pair{'B', b.run}, {'A', a.run}}) {
    const std::string_view flaw = flaw_of(*run);
    if (flaw.empty()) continue;
    result.brief = "cannot be compared";
    result.verdict = fmt::format("{} {}, so the times cannot be compared.", letter, flaw);
    return result;
  }
  const Timing first = trusted_time(a, *sides.a.time);
  const Timing other = trusted_time(b, *sides.b.time);
  const double times = ratio(other.median, first.median);
  result.change = times - 1;
  result.caveats = caveats_of(a, b, sides);
  if (first.too_close_to_call(other)) {
    result.outcome = Outcome::TooClose;
    result.brief = "about equal";
    result.verdict = times == 1
                         ? fmt::format("About equal: the times{} are the same.", basis_words(sides))
                         : fmt::format("About equal: the times{} differ by {}, which is within their spread.",
                                       basis_words(sides), fine_percent(std::abs(times - 1)));
    return result;
  }
  result.outcome = times < 1 ? Outcome::Faster : Outcome::Slower;
  result.brief = brief_of(times);
  result.verdict = fmt::format("B is {}: {}, {} against {}{}.", name_of(result.outcome), result.brief,
                               time_text(other.median), time_text(first.median), basis_words(sides));
  return result;
}

std::string label_beside(RunRef own, RunRef other) {
  std::string label = own.run->label();
  if (own.sweep->name != other.sweep->name && own.sweep->name != label)
    label = own.sweep->name + ", " + label;
  if (const auto time = own.run->time()) label += " · " + time_text(time->median);
  if (own.sweep->provenance() != other.sweep->provenance()) label += " · " + own.sweep->provenance();
  return label;
}

}  // namespace copyscope
