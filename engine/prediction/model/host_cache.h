// What the CPU's last-level cache does for the copies that the CPU makes: the driver's staging of a pageable
// upload, and a copy from host to host. Passes repeat, so all of a small pass's memory stays in the cache.
#pragma once

#include "engine/experiment/format/plan.h"
#include "engine/prediction/model/profile.h"

namespace copyscope {

/// The length of the rows with which PieceProfile::pageable_row is measured. They are in the cache then, so
/// that figure already has its gain on this many bytes of a row.
constexpr Bytes probe_row_bytes = 440;

/// About how many different bytes of host memory the CPU reads or writes in one pass.
Bytes cpu_footprint(const Plan& plan);

class HostCache {
 public:
  /// With a profile that lacks `upload_by_footprint`, it changes no time.
  HostCache(const DeviceProfile& profile, Bytes footprint);

  /// The time of a copy that takes `uncached` from main memory, `fixed` of that whatever its size.
  double time_of_copy(Bytes bytes, double uncached, double fixed) const;

 private:
  double byte_time_ = 0;  ///< Of a byte that is in the cache.
  double hit_share_ = 0;
};

}  // namespace copyscope
