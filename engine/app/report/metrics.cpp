#include "engine/app/report/metrics.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

template <Bytes Traffic::* Direction>
std::optional<Figure> end_to_end_bandwidth(const Run& run) {
  const std::optional<Timing> time = run.time();
  const Bytes bytes = run.traffic.*Direction;
  if (!time || bytes == 0) return std::nullopt;
  return Figure{ratio(bytes, time->median), ratio(bytes, time->high), ratio(bytes, time->low)};
}

template <DirectionTotals DeviceTotals::* Direction>
std::optional<Figure> wire_bandwidth(const Run& run) {
  const DeviceTotals* device = main_device(run);
  const std::optional<double> rate = device == nullptr ? std::nullopt : (device->*Direction).wire_bandwidth();
  return rate ? std::optional(Figure{*rate, *rate, *rate}) : std::nullopt;
}

std::optional<Figure> end_to_end_milliseconds(const Run& run) {
  const std::optional<Timing> time = run.time();
  if (!time) return std::nullopt;
  return Figure{ratio(time->median, millisecond), ratio(time->low, millisecond),
                ratio(time->high, millisecond)};
}

template <Nanoseconds DeviceTotals::* Part, Nanoseconds DeviceTotals::* Whole>
std::optional<Figure> percentage(const Run& run) {
  const DeviceTotals* device = main_device(run);
  if (device == nullptr || device->*Whole == 0) return std::nullopt;
  const double percent = 100 * ratio(device->*Part, device->*Whole);
  return Figure{percent, percent, percent};
}

/// Of the whole timeline, as the causes are. An extrapolated run has none: its timeline is of a
/// part, in which what happens once weighs far more than in the whole.
std::optional<Figure> percentage_of_the_run(const Run& run,
                                            Nanoseconds (*part)(const DeviceTotals&, Nanoseconds whole)) {
  const TimeBudget* budget = main_budget(run);
  if (budget == nullptr || run.is_extrapolated()) return std::nullopt;
  const double percent = 100 * ratio(part(*main_device(run), budget->total()), budget->total());
  return Figure{percent, percent, percent};
}

std::optional<Figure> idle_percentage(const Run& run) {
  return percentage_of_the_run(
      run, [](const DeviceTotals& device, Nanoseconds whole) { return whole - (device.span - device.idle); });
}

std::optional<Figure> transfer_percentage(const Run& run) {
  return percentage_of_the_run(
      run, [](const DeviceTotals& device, Nanoseconds /*whole*/) { return device.transfer; });
}

constexpr std::array all_metrics{
    Metric{"upload_gbps", "Upload, end to end", "GB/s", true, end_to_end_bandwidth<&Traffic::upload>,
           "upload_wire_gbps"},
    Metric{"download_gbps", "Download, end to end", "GB/s", true, end_to_end_bandwidth<&Traffic::download>,
           "download_wire_gbps"},
    Metric{"time_ms", "Time, end to end", "ms", false, end_to_end_milliseconds},
    Metric{"upload_wire_gbps", "Upload, while copying", "GB/s", true, wire_bandwidth<&DeviceTotals::upload>},
    Metric{"download_wire_gbps", "Download, while copying", "GB/s", true,
           wire_bandwidth<&DeviceTotals::download>},
    Metric{"overlap_percent", "Kernel time overlapped", "%", true,
           percentage<&DeviceTotals::overlap, &DeviceTotals::kernel>},
    Metric{"idle_percent", "GPU idle", "%", false, idle_percentage},
    Metric{"transfer_percent", "Time in transfers", "%", false, transfer_percentage},
};

}  // namespace

std::span<const Metric> metrics() {
  return all_metrics;
}

const Metric& find_metric(std::string_view key) {
  std::vector<std::string> keys;
  for (const Metric& metric : all_metrics) {
    if (same_name(metric.key, key)) return metric;
    keys.emplace_back(metric.key);
  }
  throw bad_input(fmt::format("There is no figure called {}. {}", in_quotes(key), suggestion(key, keys)));
}

const TimeBudget* main_budget(const Run& run) {
  const DeviceTotals* device = main_device(run);
  const auto found =
      device == nullptr ? run.budgets.end() : std::ranges::find(run.budgets, device->id, &TimeBudget::device);
  return found == run.budgets.end() ? nullptr : &*found;
}

const DeviceTotals* main_device(const Run& run) {
  const auto busiest = std::ranges::max_element(run.devices, {}, [&](const DeviceTotals& each) {
    return std::pair(each.id == run.lead_device, each.span - each.idle);
  });
  return busiest == run.devices.end() ? nullptr : &*busiest;
}

}  // namespace copyscope
