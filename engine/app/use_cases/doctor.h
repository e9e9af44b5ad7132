// The use case behind `copyscope doctor` and the Machine tab.
#pragma once

#include "engine/app/report/facts.h"
#include "engine/app/use_cases/gpu_runner.h"

namespace copyscope {

/// What was read and measured of one GPU. Rates are GB/s.
struct Examination {
  DeviceInfo device{};
  LinkState link{};
  int cupti_version = 0;
  std::string no_trace_reason{};
  double upload = 0;
  double download = 0;
  double both = 0;  ///< Each way, while the other runs too.
  double pageable_upload = 0;
};

struct Checkup {
  bool usable = false;
  std::vector<Fact> facts{};
  std::vector<std::string> advice{};  ///< Never empty.
};

Checkup diagnose(const Examination& found);

/// Takes a few seconds. Throws only Stopped.
Checkup check_machine(int device, WorkerOptions options, const std::stop_token& stop,
                      const std::function<void(double done)>& on_progress = {});

}  // namespace copyscope
