#include "engine/prediction/model/host_cache.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace copyscope {
namespace {

/// A gain smaller than this is within the noise of the probes, and does not show a cache.
constexpr double least_cache_gain = 1.15;

/// What the CPU touches of one buffer. Its bytes count once, though they may be touched many times.
struct TouchedPart {
  Bytes first = std::numeric_limits<Bytes>::max();
  Bytes end = 0;
  Bytes sum = 0;

  void add(Bytes offset, Bytes reach, Bytes bytes) {
    first = std::min(first, offset);
    end = std::max(end, offset + reach);
    sum += std::min(bytes, std::numeric_limits<Bytes>::max() - sum);
  }
  Bytes bytes() const { return sum == 0 ? 0 : std::min(sum, end - first); }
};

}  // namespace

Bytes cpu_footprint(const Plan& plan) {
  std::vector<TouchedPart> parts(plan.buffers.size());
  for (const Op& op : plan.ops) {
    if (!moves_bytes(op.kind) && op.kind != OpKind::HostKernel) continue;
    const bool is_by_cpu = is_host_work(op.kind) || plan.direction(op) == EventKind::HostCopy;
    const auto touch = [&](std::size_t buffer, Bytes offset, bool is_source) {
      if (!is_by_cpu && plan.buffers[buffer].memory != Memory::Pageable) return;
      const bool is_scattered = op.shape != 0 && plan.shapes[op.shape].in_source == is_source;
      parts[buffer].add(offset, is_scattered ? plan.shapes[op.shape].scattered_bytes() : op.bytes, op.bytes);
    };
    touch(op.target, op.target_offset, false);
    if (moves_bytes(op.kind)) touch(op.source, op.source_offset, true);
  }
  Bytes footprint = 0;
  for (const TouchedPart& part : parts) footprint += part.bytes();
  return footprint;
}

HostCache::HostCache(const DeviceProfile& profile, Bytes footprint) {
  if (!profile.upload_by_footprint) return;
  const Curve& curve = *profile.upload_by_footprint;
  const auto byte_time_at = [&](Bytes size) {
    size = std::max(size, curve.points.front().first);
    return curve.at(size) / static_cast<double>(size);
  };
  const double slow = byte_time_at(curve.points.back().first);
  byte_time_ = slow;
  for (const auto& point : curve.points) byte_time_ = std::min(byte_time_, byte_time_at(point.first));
  if (slow < least_cache_gain * byte_time_ || footprint >= curve.points.back().first) return;
  hit_share_ = std::clamp((slow - byte_time_at(footprint)) / (slow - byte_time_), 0.0, 1.0);
}

double HostCache::time_of_copy(Bytes bytes, double uncached, double fixed) const {
  // A profile's probes of small copies may have been in the cache already, so their times only bound this.
  const double cached = std::min(uncached, fixed + byte_time_ * static_cast<double>(bytes));
  return std::lerp(uncached, cached, hit_share_);
}

}  // namespace copyscope
