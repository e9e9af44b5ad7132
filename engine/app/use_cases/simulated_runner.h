#pragma once

#include "engine/app/use_cases/runner.h"
#include "engine/prediction/model/profile.h"

namespace copyscope {

class SimulatedRunner : public Runner {
 public:
  explicit SimulatedRunner(DeviceProfile profile) : profile_(std::move(profile)) {}

  Sweep blank_sweep() const override;
  void run(const CheckedExperiment& experiment, std::size_t point, Run& run, const OnActivity& on_activity,
           const std::stop_token& stop) override;

 private:
  DeviceProfile profile_;
};

}  // namespace copyscope
