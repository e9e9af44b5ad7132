#pragma once

#include "engine/app/use_cases/gpu_runner.h"

namespace copyscope {

/// A GpuRunner on another machine. One launch serves all the points and both workers, so a batch system is
/// asked for one GPU, once.
class RemoteRunner : public MeasuringRunner {
 public:
  RemoteRunner(int device, const WorkerOptions& options, const std::stop_token& stop);

  Sweep blank_sweep() const override;
  void run(const CheckedExperiment& experiment, std::size_t point, Run& run, const OnActivity& on_activity,
           const std::stop_token& stop) override;
  bool lost() const override { return lost_; }
  const LinkState& link() const override { return link_; }
  int cupti_version() const override { return cupti_version_; }

 private:
  RemoteLink remote_;
  DeviceInfo device_;
  LinkState link_;
  int cupti_version_ = 0;
  bool lost_ = false;
};

}  // namespace copyscope
