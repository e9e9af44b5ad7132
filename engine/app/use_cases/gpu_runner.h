#pragma once

#include "engine/app/process/remote_link.h"
#include "engine/app/process/worker_link.h"
#include "engine/app/use_cases/runner.h"

namespace copyscope {

struct WorkerOptions {
  /// Empty for copyscope-worker beside this program, or the program that COPYSCOPE_WORKER names.
  std::vector<std::string> command{};
  /// How long a worker may be silent. By default a minute more than a very slow GPU would need for a pass.
  std::optional<Nanoseconds> timeout{};
  bool read_link = false;
  Launcher via{};
};

/// On this machine, or through the options' launcher. Throws Unreachable, Stopped, or as GpuRunner does.
std::unique_ptr<MeasuringRunner> open_gpu(int device, const WorkerOptions& options,
                                          const std::stop_token& stop);

/// The GPUs that a worker sees or, if there are none or there is no worker, why. Throws only Stopped.
Hello probe_gpus(const WorkerOptions& options, const std::stop_token& stop);

/// For a run whose worker or connection is lost. The error quotes another program, whose paths can name the
/// user, so their folders are left out.
Diagnostic loss_of(const char* code, const Error& error);

/// A sweep with no runs yet, which has the calibrated profile of that kind of GPU if there is one.
Sweep measured_sweep(const DeviceInfo& device);

/// Runs each point in two workers: one times it, and the other traces it. A worker that is lost costs its
/// point, and the next point gets a new one.
class GpuRunner : public MeasuringRunner {
 public:
  /// Throws an Error with Failure::DeviceUnavailable, whose message is the reason, if there is no such GPU.
  GpuRunner(int device, WorkerOptions options, const std::stop_token& stop);

  Sweep blank_sweep() const override;
  void run(const CheckedExperiment& experiment, std::size_t point, Run& run, const OnActivity& on_activity,
           const std::stop_token& stop) override;

  const LinkState& link() const override { return link_; }
  int cupti_version() const override { return tracer_ ? tracer_->hello().cupti_version : 0; }

 private:
  struct Job {
    Request request;
    Nanoseconds patience = 0;
    const OnActivity& on_activity;
    const std::stop_token& stop;
  };

  Result ask(std::unique_ptr<WorkerLink>& worker, const Job& job);
  void add_trace(const Job& job, Run& run);

  WorkerOptions options_;
  DeviceInfo device_;
  LinkState link_;
  Variables environment_;  ///< What the workers were started with.
  std::unique_ptr<WorkerLink> timer_;
  std::unique_ptr<WorkerLink> tracer_;
  std::string no_trace_reason_;
};

}  // namespace copyscope
