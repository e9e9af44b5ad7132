// What each device did in a trace. Times are unions of intervals, never sums.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "profiling/structure/scope.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// The copies of one direction.
struct DirectionTotals {
  std::int64_t copies = 0;
  std::optional<Bytes> bytes = 0;  ///< Unknown if the size of any copy is.
  Nanoseconds busy = 0;

  /// GB/s on the wire: its bytes over the time that it was busy.
  std::optional<double> wire_bandwidth() const { return bandwidth_over(busy); }
  /// GB/s over any time, such as a run's from end to end. Nothing if no bytes moved.
  std::optional<double> bandwidth_over(Nanoseconds time) const;
  bool operator==(const DirectionTotals&) const = default;
};

struct DeviceTotals {
  std::uint32_t id = 0;
  std::string name{};
  std::int64_t copies = 0;  ///< Of any direction.
  std::int64_t pageable_copies = 0;
  std::int64_t kernels = 0;
  Nanoseconds span = 0;  ///< First start to last end of kernels, copies and memsets.
  Nanoseconds idle = 0;  ///< The span less their union.
  Nanoseconds kernel = 0;
  Nanoseconds transfer = 0;  ///< Uploads and downloads.
  Nanoseconds overlap = 0;   ///< Where kernel and transfer intersect.
  DirectionTotals upload{};
  DirectionTotals download{};
  Nanoseconds compute = 0;          ///< The kernels that are no communication.
  Nanoseconds compute_overlap = 0;  ///< Where compute and transfer intersect.
  Nanoseconds communication = 0;

  /// Communication with no compute beside it.
  Nanoseconds exposed_communication() const { return kernel - compute; }

  bool operator==(const DeviceTotals&) const = default;
};

/// A copy's share of its bytes, if `filter` cuts it.
Bytes bytes_within(const Trace& trace, EventId copy, const TimeFilter& filter);

/// In order of device id. A copy that the scope's time cuts counts as a copy, with its share of the bytes.
std::vector<DeviceTotals> device_totals(const Trace& trace, const Scope& scope = {});

}  // namespace copyscope
