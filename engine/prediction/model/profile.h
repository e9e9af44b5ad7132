// A device profile: what the simulator knows of one machine. Every time is in nanoseconds.
// docs/simulator.md says how each figure is measured.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/experiment/protocol/device_info.h"

namespace copyscope {

/// Time by size, straight between the measured points and in proportion beyond the last.
struct Curve {
  std::vector<std::pair<Bytes, double>> points;  ///< By rising size.

  double at(Bytes size) const;
  /// The same, but level beyond the last point.
  double level_at(Bytes size) const { return at(std::min(size, points.back().first)); }
  bool operator==(const Curve&) const = default;
};

/// One direction of the link.
struct LinkProfile {
  Curve pinned;                 ///< On the wire.
  Curve pageable;               ///< On the wire, which includes the driver's staging.
  Curve pageable_call;          ///< How long each of many pageable copies holds the host.
  Curve staged{};               ///< End to end, by `method: staged`.
  Bytes largest_unblocked = 0;  ///< A pageable copy above this size makes the host wait for its stream.
  double duplex_speed = 1;      ///< The share of its speed that is left while the other direction is busy.
                            /// What the call of a pinned copy takes beyond LatencyProfile::copy_call when the
                            /// copy before it was in
  /// another stream. Only small uploads have this, whose bytes the driver writes into the stream's commands.
  Curve switching_call{{{1, 0}}};

  /// Of a large pinned copy, in GB/s.
  double speed() const {
    return static_cast<double>(pinned.points.back().first) / pinned.points.back().second;
  }

  bool operator==(const LinkProfile&) const = default;
};

struct KernelProfile {
  Curve sweep;             ///< Reading and writing a buffer once.
  double round_time = 0;   ///< One round of a kernel too small to fill the GPU.
  double rounds_rate = 1;  ///< Multiply-adds a nanosecond, of one that fills it.
  double spin_extra = 0;   ///< What a kernel of a fixed duration takes beyond that.

  double host_rounds_rate = 1;  ///< Multiply-adds a nanosecond, of one CPU core.

  bool operator==(const KernelProfile&) const = default;
};

/// The first four are each of a pair of calls: taking the memory, and giving it back.
struct MemoryProfile {
  Curve device;
  Curve pinned;
  Curve pool;
  Curve registering;
  Curve fault;  ///< Managed pages that move because they are touched.
  Curve prefetch;
  Curve prefetch_back;  ///< To the host, with what its first touch of the pages then costs.

  bool operator==(const MemoryProfile&) const = default;
};

/// What each piece adds to a copy of many.
struct PieceProfile {
  double pinned_row = 0;    ///< Of a 2D or 3D copy, on the wire.
  double pageable_row = 0;  ///< The same on the host.
  double batch = 0;         ///< On the host.
  double graph_gap = 0;     ///< Between two copies in a graph.

  bool operator==(const PieceProfile&) const = default;
};

/// What the place of a host buffer does, as factors on the time with an ordinary buffer.
struct Placement {
  double pinned_copy = 1;
  double pageable_copy = 1;
  double pinning = 1;

  bool operator==(const Placement&) const = default;
};

/// A placement that the measured machine refused is left out.
struct PlacementProfile {
  std::vector<Placement> numa_nodes;
  std::optional<Placement> huge_pages;

  bool operator==(const PlacementProfile&) const = default;
};

/// The fixed costs, with tracing off.
struct LatencyProfile {
  double copy_call = 0;
  double launch_call = 0;
  double start = 0;       ///< From the end of a call until an idle GPU starts its work.
  double wake = 0;        ///< From the end of the work until a host that waits for it goes on.
  double copy_gap = 0;    ///< Between two copies of one stream.
  double engine_gap = 0;  ///< Between two copies of different streams on one engine.
  double kernel_gap = 0;  ///< Between two kernels of one stream.
  double handoff = 0;     ///< Between work of one stream on two engines.

  bool operator==(const LatencyProfile&) const = default;
};

/// What tracing adds to the figures of the same names in LatencyProfile.
struct TracingProfile {
  double copy_call = 0;
  double launch_call = 0;

  bool operator==(const TracingProfile&) const = default;
};

struct DeviceProfile {
  DeviceInfo device;
  std::string measured_on;  ///< A date.
  LinkProfile upload;
  LinkProfile download;
  Curve device_copy;
  Curve host_copy;
  Curve memset;
  KernelProfile kernel;
  LatencyProfile latency;
  MemoryProfile memory;
  PieceProfile pieces;
  PlacementProfile placement;
  TracingProfile tracing{};
  Curve duplex_by_size{{{1, 1}}};  ///< A factor on both directions' `duplex_speed`.
  std::string derived{};           ///< What was changed, if its figures are not all as they were measured.
  /// The time of a pass that is one pageable upload, by its size. It shows the CPU's cache, which the last
  /// point is too large for. A profile may lack it.
  std::optional<Curve> upload_by_footprint{};

  /// The share of its speed that a copy keeps while the other direction is busy.
  double duplex_speed(bool is_upload, Bytes size) const {
    return std::clamp((is_upload ? upload : download).duplex_speed * duplex_by_size.level_at(size), 0.01,
                      1.0);
  }
  bool operator==(const DeviceProfile&) const = default;
};

struct Derivation {
  std::optional<double> link_speed{};  ///< Of a large pinned upload, in GB/s.
  std::optional<int> copy_engines{};
};
/// The profile of a machine that differs in these things alone. Its device's name says so. Throws an Error.
DeviceProfile derive_profile(DeviceProfile profile, const Derivation& changes);

std::string write_profile(const DeviceProfile& profile);
/// Throws an Error that names `file`.
DeviceProfile read_profile(std::string_view json, std::string_view file);

/// The profile that is used where none is named.
constexpr const char* default_profile = "h200";
std::vector<std::string> bundled_profile_names();
/// A kind of GPU that many people have. Its profile is derived from the default one, and its name says so.
struct EverydayGpu {
  std::string name;   ///< "pcie3-x16", "pcie3-x16-one-engine"
  std::string title;  ///< "PCIe 3 ×16, one copy engine"
  Derivation changes;
};
std::vector<EverydayGpu> everyday_gpus();

/// A bundled profile, an everyday GPU's, or else a file. Throws an Error.
DeviceProfile load_profile(const std::string& name_or_file);

}  // namespace copyscope
