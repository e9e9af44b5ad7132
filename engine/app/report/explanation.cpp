#include "engine/app/report/explanation.h"

#include <algorithm>

#include "engine/app/report/metrics.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::optional<double> figure_of_run(const Sweep& sweep, std::string_view name, const char* metric) {
  const auto run =
      std::ranges::find_if(sweep.runs, [&](const Run& each) { return same_name(each.name, trim(name)); });
  const std::optional<Figure> figure = run == sweep.runs.end() ? std::nullopt : find_metric(metric).of(*run);
  return figure ? std::optional(figure->value) : std::nullopt;
}

/// Nothing if the runs lack it. Braces around anything else are just text.
std::optional<std::string> fill_place(std::string_view place, const Sweep& sweep) {
  const std::size_t colon = std::min(place.find(':'), place.size());
  const std::string kind = lower(trim(place.substr(0, colon)));
  const std::string_view runs = place.substr(std::min(colon + 1, place.size()));
  const auto written = [](std::optional<double> value, const auto& format) {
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
  const std::size_t slash = runs.find(" / ");
  if (kind != "ratio" || slash == std::string_view::npos) return '{' + std::string(place) + '}';
  const std::optional<double> over = figure_of_run(sweep, runs.substr(0, slash), "time_ms");
  const std::optional<double> under = figure_of_run(sweep, runs.substr(slash + 3), "time_ms");
  return over && under ? std::optional(format_significant(*over / *under) + "×") : std::nullopt;
}

}  // namespace

std::string explanation_of(const Experiment& experiment, const Sweep& sweep) {
  if (experiment.name != sweep.name) return "";
  std::string text;
  std::string_view rest = experiment.explanation;
  for (std::size_t open = rest.find('{'); rest.find('}', open) != std::string_view::npos;
       open = rest.find('{')) {
    const std::size_t close = rest.find('}', open);
    const std::optional<std::string> filled = fill_place(rest.substr(open + 1, close - open - 1), sweep);
    if (!filled) return "";
    text.append(rest.substr(0, open)).append(*filled);
    rest.remove_prefix(close + 1);
  }
  return text.append(rest);
}

}  // namespace copyscope
