// The points of a sweep: one value for each parameter, in every combination.
#pragma once

#include "engine/experiment/format/problem.h"
#include "profiling/base/units.h"

namespace copyscope {

/// One parameter's value at one point.
struct Setting {
  std::string name;
  std::optional<Quantity> quantity{};  ///< Nothing for a word.
  std::string word{};
  bool swept = false;

  /// As it could be typed: "4 MiB", "pinned".
  std::string exact_text() const { return quantity ? format_exact(*quantity) : word; }
  /// As it is shown, which may be rounded.
  std::string text() const;
  /// With its name where it needs one: "4 MiB", "4 streams", "pinned".
  std::string label() const;
  bool operator==(const Setting&) const = default;
};

using Point = std::vector<Setting>;

/// Where an experiment has variants, each point starts with a setting of this name.
constexpr std::string_view variant_parameter = "variant";
/// Empty if there are no variants.
std::string variant_of(const Point& point);

/// The last parameter varies fastest. Adds to `problems`, and then returns no points.
std::vector<Point> sweep_points(const Experiment& experiment, std::vector<Problem>& problems);

/// The position in `point` of the parameter that "$name" or "${name}" stands for; nothing for other text.
/// Throws an Error if there is no such parameter.
std::optional<std::size_t> referenced_setting(const Point& point, std::string_view text);

/// "chunk 4 MiB, streams 4", from the swept parameters. Empty if there are none.
std::string point_name(const Point& point);
/// The same with no size rounded.
std::string exact_point_name(const Point& point);
/// "4 MiB × 4 streams", for where there is little room.
std::string point_label(const Point& point);

}  // namespace copyscope
