// What each operation costs, on the host and on the device. The simulator plays these out in time.
#pragma once

#include "engine/prediction/model/gpu_model.h"
#include "engine/prediction/model/host_cache.h"
#include "profiling/base/range_map.h"
#include "profiling/structure/dependencies.h"

namespace copyscope {

/// One call, in the order in which its parts happen.
struct CallModel {
  const char* name = "";  ///< Empty for the host's own work.
  HostWait before = HostWait::Nothing;
  double host_time = 0;
  std::vector<Work> work{};  ///< For the operation's stream.
  bool waits_for_work = false;
};

/// Remembers which buffers are registered and where managed pages are, so ask it in the order of issue.
class CallModeller {
 public:
  CallModeller(const Plan& plan, const DeviceProfile& profile);

  CallModel model(const Op& op);

 private:
  CallModel model_copy(const Op& op);
  CallModel model_transfer(const Op& op, Work work);
  /// Sets the times of a copy that the driver stages on the calling thread.
  void time_pageable_copy(const Op& op, CallModel& call, Work& work) const;
  CallModel model_kernel(const Op& op);
  CallModel model_host_work(const Op& op);
  CallModel model_allocation(const Op& op);
  /// The work that brings the pages of a managed buffer to where they are wanted; none for other buffers.
  std::vector<Work> migrate(std::size_t buffer, Bytes offset, Bytes bytes, bool to_device,
                            const Curve& speed);
  Work kernel_work(const Op& op) const;
  Work work_for(const Op& op, EventKind kind) const;
  MemoryKind memory_of(std::size_t buffer) const;
  Placement placement_of(std::size_t buffer) const;
  /// With the fixed cost of a call.
  double host_copy_time(Bytes bytes) const;

  const Plan& plan_;
  const DeviceProfile& profile_;
  HostCache cache_;
  bool launches_block_;  ///< CUDA_LAUNCH_BLOCKING is set.
  std::uint16_t last_upload_stream_ = 0;
  std::vector<bool> registered_;
  std::vector<RangeMap<bool>> on_device_;
};

}  // namespace copyscope
