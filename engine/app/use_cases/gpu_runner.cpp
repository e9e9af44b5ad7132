#include "engine/app/use_cases/gpu_runner.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "engine/app/use_cases/profile_cache.h"
#include "engine/app/use_cases/remote_runner.h"
#include "engine/experiment/format/yaml.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::unique_ptr<WorkerLink> start_worker(const WorkerOptions& options, bool traced,
                                         const std::stop_token& stop, const Variables& environment = {}) {
  std::vector<std::string> command = options.command;
  if (const char* named = std::getenv("COPYSCOPE_WORKER"); command.empty() && named != nullptr)
    command = {named};
  if (command.empty()) command = {gpu_part("copyscope-worker")};
  if (traced) command.emplace_back(trace_argument);
  for (const auto& [name, value] : environment) command.push_back(fmt::format("{}={}", name, value));
  // Starting CUDA can take a minute on a machine with many GPUs.
  constexpr Nanoseconds longest_start = 120 * second;
  return std::make_unique<WorkerLink>(command, options.timeout.value_or(longest_start), stop);
}

Nanoseconds patience_for(const Cost& cost) {
  // Each rate is about a tenth of what the slowest supported machine manages.
  constexpr double time_for_operation = 200 * microsecond;
  constexpr double bytes_in_ns = 0.1;
  constexpr double multiply_adds_in_ns = 50;
  const double bytes = cost.moved_bytes + static_cast<double>(cost.buffer_bytes());
  return 60 * second +
         static_cast<Nanoseconds>(cost.operations * time_for_operation + bytes / bytes_in_ns +
                                  cost.multiply_adds / multiply_adds_in_ns + 2 * cost.kernel_time);
}

void add_new_diagnostics(Run& run, const std::vector<Diagnostic>& more) {
  const std::vector<Diagnostic> old = run.diagnostics;
  for (const Diagnostic& each : more) {
    if (std::ranges::find(old, each.code, &Diagnostic::code) == old.end()) run.diagnostics.push_back(each);
  }
}

}  // namespace

std::unique_ptr<MeasuringRunner> open_gpu(int device, const WorkerOptions& options,
                                          const std::stop_token& stop) {
  if (options.via.command.empty()) return std::make_unique<GpuRunner>(device, options, stop);
  return std::make_unique<RemoteRunner>(device, options, stop);
}

Hello probe_gpus(const WorkerOptions& options, const std::stop_token& stop) {
  try {
    return start_worker(options, false, stop)->hello();
  } catch (const Error& error) {
    return {.no_gpu_reason = error.what()};
  }
}

GpuRunner::GpuRunner(int device, WorkerOptions options, const std::stop_token& stop)
    : options_(std::move(options)) {
  try {
    timer_ = start_worker(options_, false, stop);
  } catch (const Error& error) {
    throw Error(Failure::DeviceUnavailable, error.what());
  }
  const Hello& hello = timer_->hello();
  if (hello.devices.empty()) throw Error(Failure::DeviceUnavailable, hello.no_gpu_reason);
  if (device >= std::ssize(hello.devices)) {
    throw Error(Failure::DeviceUnavailable, fmt::format("this machine has {}, numbered from 0",
                                                        counted(std::ssize(hello.devices), "GPU")));
  }
  device_ = hello.devices[device];
}

Diagnostic loss_of(const char* code, const Error& error) {
  return {Severity::Error, code, without_folders(error.what())};
}

Sweep measured_sweep(const DeviceInfo& device) {
  return {.source = Source::Measured, .device = device, .profile = cached_profile_text(device.name)};
}

Sweep GpuRunner::blank_sweep() const {
  return measured_sweep(device_);
}

Result GpuRunner::ask(std::unique_ptr<WorkerLink>& worker, const Job& job) {
  const bool traced = &worker == &tracer_;
  if (device_.exclusive) (traced ? timer_ : tracer_).reset();
  Result result{.failed = true};
  try {
    if (!worker) worker = start_worker(options_, traced, job.stop, environment_);
    if (traced) no_trace_reason_ = without_folders(worker->hello().no_trace_reason);
    if (!traced || no_trace_reason_.empty()) {
      result = worker->ask(job.request, job.patience, job.stop,
                           [&](const Progress& progress) { job.on_activity(progress.activity); });
    }
  } catch (const WorkerLost& error) {
    result.diagnostics = {loss_of(error.code(), error)};
  } catch (const Error& error) {
    result.diagnostics = {loss_of("worker-died", error)};
  }
  if (result.failed) worker.reset();
  return result;
}

void GpuRunner::run(const CheckedExperiment& experiment, std::size_t point, Run& run,
                    const OnActivity& on_activity, const std::stop_token& stop) {
  const Job job{{device_.id, write_experiment(experiment.experiment), point, options_.read_link,
                 effort != Effort::Full},
                options_.timeout.value_or(patience_for(experiment.runs[point].cost)),
                on_activity,
                stop};
  if (const Variables& wanted = experiment.runs[point].environment; wanted != environment_) {
    environment_ = wanted;
    timer_.reset();
    tracer_.reset();
  }
  Result timed = ask(timer_, job);
  run.diagnostics = std::move(timed.diagnostics);
  if (timed.failed) return;
  run.samples = std::move(timed.samples);
  run.traffic = {timed.upload_bytes, timed.download_bytes};
  run.verified = timed.verified;
  link_ = timed.link;
  if (effort == Effort::UntracedProbe) return;
  if (no_trace_reason_.empty()) add_trace(job, run);
  if (!no_trace_reason_.empty())
    run.diagnostics.push_back({Severity::Warning, "no-trace", "There is no timeline. " + no_trace_reason_});
}

void GpuRunner::add_trace(const Job& job, Run& run) {
  const Result traced = ask(tracer_, job);
  add_new_diagnostics(run, traced.diagnostics);
  if (traced.failed || traced.samples.empty()) return;
  if (traced.verified == false) run.verified = false;
  try {
    run.attach(tracer_->take_trace());
  } catch (const std::exception& error) {
    run.diagnostics.push_back(
        {Severity::Error, "bad-trace", fmt::format("The trace could not be built: {}", error.what())});
    return;
  }
  run.traced_time = traced.samples.front();
  if (run.lost.total() > 0) {
    run.diagnostics.push_back(
        {Severity::Warning, "lost-records",
         fmt::format("CUPTI lost {}, so the timeline and its totals lack them. The time is not affected.",
                     counted(run.lost.total(), "record"))});
  }
}

}  // namespace copyscope
