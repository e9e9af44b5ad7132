#include "engine/app/report/copy_scatter.h"

#include <cmath>

#include <fmt/core.h>

#include "engine/prediction/model/profile.h"

namespace copyscope {
namespace {

std::optional<DeviceProfile> profile_for(const Sweep& sweep) {
  if (!sweep.profile.empty()) return read_profile(sweep.profile, "The session's profile");
  for (const std::string& name : bundled_profile_names()) {
    if (DeviceProfile profile = load_profile(name); profile.device.name == sweep.device.name) return profile;
  }
  return std::nullopt;
}

std::vector<ScatterPoint> gather_points(const Trace& trace, const Task& task) {
  const EventColumns& events = trace.columns();
  std::map<std::tuple<EventKind, bool, long, long>, ScatterPoint> cells;
  for (EventId id = 0; id < trace.size(); ++id) {
    task.reach(id, trace.size());
    if (!is_transfer(events.kind[id]) || events.bytes[id] <= 0 || events.end[id] == events.start[id])
      continue;
    const double size =
        ratio(events.bytes[id], 1 + std::max<std::int64_t>(0, trace.detail(id, Detail::Merged).value_or(0)));
    const double rate = ratio(events.bytes[id], events.end[id] - events.start[id]);
    // The chart's size is logarithmic and its bandwidth is not, so slow copies share wider cells.
    const std::tuple cell(events.kind[id], trace.is_pageable(id), std::lround(6 * std::log2(size)),
                          std::lround(40 * std::log(rate + 8)));
    ++cells.try_emplace(cell, ScatterPoint{events.kind[id], trace.is_pageable(id), size, rate, 0, id})
          .first->second.count;
  }
  std::vector<ScatterPoint> points;
  points.reserve(cells.size());
  for (const auto& [cell, point] : cells) points.push_back(point);
  return points;
}

}  // namespace

CopyScatter copy_scatter(const Sweep& sweep, const Trace& trace, const Task& task) {
  CopyScatter scatter{gather_points(trace, task), {}, ""};
  const std::optional<DeviceProfile> profile = profile_for(sweep);
  if (!profile) {
    scatter.curve_source = "There is no profile of this GPU to hold them against.";
    return scatter;
  }
  scatter.curve_source = fmt::format(
      "Lines: {} profile of {}{}.", sweep.profile.empty() ? "the bundled" : "the", profile->device.name,
      std::ranges::any_of(scatter.points, &ScatterPoint::pageable) ? ", dashed for pageable memory" : "");
  double largest = 256 * mebibyte;
  for (const ScatterPoint& point : scatter.points) largest = std::max(largest, point.size);
  for (const EventKind direction : {EventKind::Upload, EventKind::Download}) {
    const LinkProfile& link = direction == EventKind::Upload ? profile->upload : profile->download;
    const auto goes_this_way = [&](const ScatterPoint& point) { return point.direction == direction; };
    if (std::ranges::none_of(scatter.points, goes_this_way)) continue;
    const bool any_pageable = std::ranges::any_of(
        scatter.points, [&](const ScatterPoint& point) { return goes_this_way(point) && point.pageable; });
    for (const bool pageable : {false, true}) {
      if (pageable && !any_pageable) continue;
      DeviceCurve& curve = scatter.curves.emplace_back(DeviceCurve{direction, pageable, {}});
      for (Bytes size = kibibyte; static_cast<double>(size) < 2 * largest; size *= 2)
        curve.points.emplace_back(
            size, static_cast<double>(size) / (pageable ? link.pageable : link.pinned).at(size));
    }
  }
  return scatter;
}

}  // namespace copyscope
