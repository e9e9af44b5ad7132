#include "engine/app/report/explanation.h"

#include <algorithm>
#include <cmath>

#include "engine/app/report/metrics.h"
#include "engine/experiment/format/arithmetic.h"
#include "engine/experiment/format/comments.h"
#include "profiling/base/error.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::optional<double> figure_of_run(const Sweep& sweep, std::string_view name, const char* metric) {
  auto run =
      std::ranges::find_if(sweep.runs, [&](const Run& each) { return same_name(each.name, trim(name)); });
  // A variant's name stands for its first run, whatever values are swept.
  const bool is_exact = run != sweep.runs.end();
  for (auto each = sweep.runs.begin(); each != sweep.runs.end() && !is_exact; ++each) {
    const std::string variant = variant_of(each->parameters);
    if (same_name(variant + ", last", trim(name)) ||
        (run == sweep.runs.end() && same_name(variant, trim(name))))
      run = each;
  }
  const std::optional<Figure> figure = run == sweep.runs.end() ? std::nullopt : find_metric(metric).of(*run);
  return figure ? std::optional(figure->value) : std::nullopt;
}

/// The two names in "A / B".
std::pair<std::string_view, std::string_view> sides_of(std::string_view text) {
  const std::size_t slash = std::min(text.find(" / "), text.size());
  return {trim(text.substr(0, slash)), trim(text.substr(std::min(slash + 3, text.size())))};
}

std::optional<double> ratio_of_runs(const Sweep& sweep, std::string_view runs) {
  const std::optional<double> over = figure_of_run(sweep, sides_of(runs).first, "time_ms");
  const std::optional<double> under = figure_of_run(sweep, sides_of(runs).second, "time_ms");
  return over && under ? std::optional(*over / *under) : std::nullopt;
}

/// Nothing if it is wrong, or if it is not the same for all runs.
std::optional<Quantity> value_of_formula(const Sweep& sweep, std::string_view formula) {
  try {
    Point fixed = sweep.runs.empty() ? Point() : sweep.runs.front().parameters;
    std::erase_if(fixed, [](const Setting& each) { return each.swept; });
    return parse_quantity(work_out(formula, fixed));
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool claim_holds(const Sweep& sweep, std::string_view claim) {
  const auto figure = [&](std::string_view side) -> std::optional<double> {
    if (side.find('$') == std::string_view::npos && side.find(" / ") != std::string_view::npos)
      return ratio_of_runs(sweep, side);
    // A formula's result is whole, so a bound such as 1.5 is worked out in thousandths.
    const std::optional<Quantity> value = value_of_formula(sweep, "1000 * (" + std::string(side) + ')');
    return value ? std::optional(static_cast<double>(value->amount) / 1000) : std::nullopt;
  };
  const std::size_t sign = claim.find_first_of("<>");
  if (sign == std::string_view::npos) return false;
  const std::optional<double> left = figure(claim.substr(0, sign));
  const std::optional<double> right = figure(claim.substr(sign + 1));
  return left && right && (claim[sign] == '<' ? *left < *right : *left > *right);
}

/// Between two neighbouring values the ratio of the times is taken to follow a power of the parameter.
std::optional<std::string> break_even(const Sweep& sweep, std::string_view variants) {
  std::map<std::int64_t, double> logs_of_ratio;
  Dimension dimension = Dimension::Count;
  for (std::size_t own = 0; own < sweep.runs.size(); ++own) {
    const Run& run = sweep.runs[own];
    if (!run.sound() || !same_name(variant_of(run.parameters), sides_of(variants).first)) continue;
    std::vector<Quantity> swept;
    for (const Setting& each : run.parameters) {
      if (each.swept && each.name != variant_parameter) swept.push_back(each.quantity.value_or(Quantity()));
    }
    if (swept.size() != 1 || swept.front().amount <= 0) return std::nullopt;
    dimension = swept.front().dimension;
    for (const std::size_t rival : sweep.rivals_of(own)) {
      if (const Run& other = sweep.runs[rival];
          other.sound() && same_name(variant_of(other.parameters), sides_of(variants).second))
        logs_of_ratio[swept.front().amount] = std::log(ratio(run.time()->median, other.time()->median));
    }
  }
  const auto below = std::ranges::adjacent_find(
      logs_of_ratio, [](const auto& a, const auto& b) { return (a.second < 0) != (b.second < 0); });
  if (below == logs_of_ratio.end()) return std::nullopt;
  const auto above = std::next(below);
  const double value =
      static_cast<double>(below->first) *
      std::pow(ratio(above->first, below->first), below->second / (below->second - above->second));
  return dimension == Dimension::Duration ? format_duration(value)
                                          : Setting{"", Quantity{dimension, std::llround(value)}}.text();
}

/// Nothing if the runs lack it. Braces around anything else are just text.
std::optional<std::string> fill_place(std::string_view place, const Sweep& sweep) {
  const std::size_t colon = std::min(place.find(':'), place.size());
  const std::string kind = lower(trim(place.substr(0, colon)));
  const std::string_view runs = place.substr(std::min(colon + 1, place.size()));
  const auto written = [](const auto& value, const auto& format) {
    return value ? std::optional(format(*value)) : std::nullopt;
  };
  if (kind == "fastest")
    return sweep.fastest() ? std::optional(sweep.runs[*sweep.fastest()].label()) : std::nullopt;
  if (kind == "time")
    return written(figure_of_run(sweep, runs, "time_ms"),
                   [](double time) { return format_duration(time * millisecond); });
  if (kind == "upload" || kind == "download")
    return written(figure_of_run(sweep, runs, (kind + "_gbps").c_str()), format_bandwidth);
  if (kind == "transfers")
    return written(figure_of_run(sweep, runs, "transfer_percent"),
                   [](double percent) { return format_percent(percent / 100); });
  if (kind == "ratio" && !sides_of(runs).second.empty())
    return written(ratio_of_runs(sweep, runs), [](double times) { return format_significant(times) + "×"; });
  if (kind == "value")
    return written(value_of_formula(sweep, runs), [](Quantity value) {
      return value.dimension == Dimension::Count ? format_count(value.amount) : Setting{"", value}.text();
    });
  if (kind == "break-even") return break_even(sweep, runs);
  if (kind == "if") return claim_holds(sweep, runs) ? std::optional<std::string>("") : std::nullopt;
  return '{' + std::string(place) + '}';
}

std::string filled_paragraph(std::string_view rest, const Sweep& sweep) {
  std::string text;
  for (std::size_t open = rest.find('{'); rest.find('}', open) != std::string_view::npos;
       open = rest.find('{')) {
    const std::size_t close = rest.find('}', open);
    const std::optional<std::string> filled = fill_place(rest.substr(open + 1, close - open - 1), sweep);
    if (!filled) return "";
    text.append(rest.substr(0, open)).append(*filled);
    rest.remove_prefix(close + 1);
  }
  return std::string(trim(text.append(rest)));
}

}  // namespace

std::string explanation_of(const Experiment& experiment, const Sweep& sweep) {
  const Experiment ran = sweep.parsed_experiment().value_or(Experiment());
  if (ran.steps.empty()) return "";

  std::string_view rest = has_same_work(experiment, ran) ? experiment.explanation : ran.explanation;
  std::string text;
  while (!rest.empty()) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    if (const std::string paragraph = filled_paragraph(rest.substr(0, end), sweep); !paragraph.empty())
      text.append(text.empty() ? "" : "\n").append(paragraph);
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return text;
}

}  // namespace copyscope
