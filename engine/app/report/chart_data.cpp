#include "engine/app/report/chart_data.h"

#include <algorithm>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// How well a parameter suits a chart's axis. Higher is better.
int fitness_for_axis(const Setting& setting, std::string_view wanted) {
  const bool is_size = setting.quantity && setting.quantity->dimension == Dimension::Size;
  if (same_name(setting.name, wanted)) return 4;
  if (is_size && lower(setting.name).starts_with("chunk")) return 3;
  if (is_size || !variant_of({setting}).empty()) return 2;
  return setting.quantity ? 1 : 0;
}

std::string choose_parameter(const Sweep& sweep, std::string_view wanted) {
  const Point& settings = sweep.runs.front().parameters;
  const auto best = std::ranges::max_element(settings, {}, [&](const Setting& each) {
    return std::pair(each.swept, fitness_for_axis(each, wanted));
  });
  return best != settings.end() && best->swept ? best->name : "";
}

/// A run's value on the axis, and the label of its series.
std::pair<Setting, std::string> split_point(const Run& run, const std::string& parameter) {
  Point others = run.parameters;
  const auto found = std::ranges::find(others, parameter, &Setting::name);
  if (found == others.end()) return {{.name = parameter, .word = run.name}, ""};
  Setting own = *found;
  others.erase(found);
  return {std::move(own), point_label(others)};
}

std::vector<ChartPoint> rank_runs(const Sweep& sweep, const Metric& metric) {
  std::vector<ChartPoint> ranking;
  for (std::size_t i = 0; i < sweep.runs.size(); ++i) {
    if (const std::optional<Figure> figure = metric.of(sweep.runs[i])) ranking.push_back({i, 0, *figure});
  }
  std::ranges::stable_sort(ranking, {}, [&](const ChartPoint& point) {
    const Run& run = sweep.runs[point.run];
    const double figure = metric.higher_is_better ? -point.figure.value : point.figure.value;
    return std::tuple(!run.sound(), !run.ranked(), run.ranked() ? figure : 0);
  });
  return ranking;
}

}  // namespace

std::vector<std::string> swept_parameters(const Sweep& sweep) {
  std::vector<std::string> names;
  if (sweep.runs.empty()) return names;
  for (const Setting& setting : sweep.runs.front().parameters) {
    if (setting.swept) names.push_back(setting.name);
  }
  return names;
}

std::vector<const Metric*> available_metrics(const Sweep& sweep) {
  std::vector<const Metric*> available;
  for (const Metric& metric : metrics()) {
    if (std::ranges::any_of(sweep.runs, [&](const Run& run) { return run.sound() && metric.of(run); }))
      available.push_back(&metric);
  }
  return available;
}

ChartData chart_data(const Sweep& sweep, std::string_view parameter, std::string_view metric) {
  ChartData chart;
  const std::vector<const Metric*> available = available_metrics(sweep);
  if (available.empty()) return chart;
  // Variants may move different bytes for the same result, so only their times compare.
  if (metric.empty() && !variant_of(sweep.runs.front().parameters).empty()) metric = "time_ms";
  const auto wanted = std::ranges::find(available, metric, &Metric::key);
  chart.metric = wanted == available.end() ? available.front() : *wanted;
  chart.parameter = choose_parameter(sweep, parameter);

  for (const Run& run : sweep.runs) {
    const Setting value = split_point(run, chart.parameter).first;
    if (std::ranges::find(chart.columns, value) == chart.columns.end()) chart.columns.push_back(value);
  }
  std::ranges::stable_sort(chart.columns, {},
                           [](const Setting& each) { return each.quantity ? each.quantity->amount : -1; });

  for (std::size_t i = 0; i < sweep.runs.size(); ++i) {
    const std::optional<Figure> figure =
        sweep.runs[i].sound() ? chart.metric->of(sweep.runs[i]) : std::nullopt;
    if (!figure) continue;
    const auto [value, label] = split_point(sweep.runs[i], chart.parameter);
    auto series = std::ranges::find(chart.series, label, &ChartSeries::label);
    if (series == chart.series.end()) series = chart.series.insert(series, {label, {}});
    const ChartPoint point{
        i, static_cast<std::size_t>(std::ranges::find(chart.columns, value) - chart.columns.begin()),
        *figure};
    series->points.push_back(point);
    if (const auto bound = chart.metric->ceiling.empty()
                               ? std::nullopt
                               : find_metric(chart.metric->ceiling).of(sweep.runs[i])) {
      chart.ceiling = std::max(chart.ceiling.value_or(0), bound->value);
    }
    const double sign = chart.metric->higher_is_better ? 1 : -1;
    if (sweep.runs[i].ranked() && (!chart.best || sign * figure->value > sign * chart.best->figure.value))
      chart.best = point;
  }
  for (ChartSeries& series : chart.series) std::ranges::sort(series.points, {}, &ChartPoint::column);
  if (!chart.parameter.empty() && !chart.columns.front().quantity)
    chart.ranking = rank_runs(sweep, *chart.metric);
  return chart;
}

void add_sweep_beside(ChartData& chart, const Session& session, std::size_t sweep) {
  const Sweep& own = session.sweeps.at(sweep);
  const auto other = std::ranges::find_if(
      session.sweeps, [&](const Sweep& each) { return &each != &own && each.name == own.name; });
  if (other == session.sweeps.end() || chart.metric == nullptr) return;
  for (std::size_t i = 0; i < own.runs.size(); ++i) {
    const auto twin = std::ranges::find(other->runs, own.runs[i].parameters, &Run::parameters);
    if (const auto figure = twin == other->runs.end() ? std::nullopt : chart.metric->of(*twin))
      chart.beside[i] = figure->value;
  }
  if (!chart.beside.empty())
    chart.beside_label = "set " + std::to_string(other - session.sweeps.begin() + 1) + ", " +
                         std::string(name_of(other->source)) + ", " + other->device.name;
}

}  // namespace copyscope
