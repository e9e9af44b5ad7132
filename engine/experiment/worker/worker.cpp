#include "engine/experiment/worker/worker.h"

#include <algorithm>
#include <future>
#include <utility>

#include <sched.h>

#include "engine/experiment/format/yaml.h"
#include "engine/experiment/worker/devices.h"
#include "engine/experiment/worker/kernels.h"
#include "engine/experiment/worker/pass_records.h"
#include "profiling/base/statistics.h"
#include "profiling/cupti/recorder.h"

namespace copyscope {

namespace {

// An idle GPU lowers its clocks and its link speed, and takes a moment to raise them. After a worker's first
// point it has been idle only briefly.
constexpr Nanoseconds first_warm_up = 150 * millisecond;
constexpr Nanoseconds later_warm_up = 20 * millisecond;
constexpr Nanoseconds quick_warm_up = 5 * millisecond;

/// Calibration has many probes, so each gets less time than enough_samples would give it.
bool enough_quick_samples(std::size_t count, Nanoseconds spent) {
  constexpr std::size_t fewest = 3;
  constexpr std::size_t most = 200;
  constexpr Nanoseconds budget = 40 * millisecond;
  return count >= fewest && (spent >= budget || count >= most);
}

}  // namespace

Worker::Worker(SpoolWriter& spool, bool traced) : spool_(spool), traced_(traced), hello_(describe_devices()) {
  if (traced_ && !hello_.devices.empty()) {
    try {
      start_recorder(spool_);
      hello_.cupti_version = recorder_version();
    } catch (const Error& error) {
      hello_.no_trace_reason = error.what();
    }
  }
  spool_.send(encode_message(hello_));
}

bool Worker::serve(const Request& request) {
  Result result{.failed = true};
  try {
    result = run_point(request);
  } catch (const Refusal& error) {
    result.diagnostics = {{Severity::Error, error.code(), error.what()}};
  } catch (const std::bad_alloc&) {
    result.diagnostics = {{Severity::Error, "out-of-memory",
                           "Out of host memory: the run has too many operations for this machine."}};
  } catch (const std::exception& error) {
    result.diagnostics = {{Severity::Error, "cuda-error", error.what()}};
  }
  spool_.send(encode_message(result));
  return !result.failed;
}

Result Worker::run_point(const Request& request) {
  if (!hello_.no_trace_reason.empty()) throw run_failed(hello_.no_trace_reason);
  report("allocating");
  quick_ = request.quick;
  if (request.experiment != yaml_) {
    experiment_ = require_valid(read_experiment(request.experiment, "request"), "request");
    yaml_ = request.experiment;
  }
  const Plan plan = experiment_.plan(request.run);
  // To check the data, the tracing worker follows every operation of every pass, so it must limit its passes.
  constexpr double most_operations_followed = 1e6;
  const double operations = std::max(1.0, experiment_.runs.at(request.run).cost.operations);
  most_warm_ups_ = traced_ ? 1 + static_cast<std::size_t>(most_operations_followed / operations) : SIZE_MAX;

  if (traced_ && !std::exchange(records_migrations_, true)) record_page_migrations(request.device);
  check(cudaSetDevice(request.device), "use the GPU");
  workspace_.prepare(plan);
  Executor executor(plan, workspace_);
  ExpectedData expected(plan.buffers.size());
  report("filling the buffers");
  // With no data check, filling is only for paging host memory in.
  workspace_.fill(expected, !quick_);

  const Traffic traffic = plan.traffic();
  Result result{.upload_bytes = traffic.upload, .download_bytes = traffic.download};
  const auto verify_passes = [&] {
    if (quick_) return;
    report("checking every byte");
    for (std::int64_t pass = 0; pass < executor.passes(); ++pass) expected.apply(plan);
    result.diagnostics = workspace_.verify(plan, expected);
    result.verified = result.diagnostics.empty();
  };
  // One worker checks the first pass, which starts from poison. The other checks what all its passes leave.
  if (traced_) {
    result.samples = {trace_typical_pass(executor, plan)};
    verify_passes();
  } else {
    report("warming up");
    const Nanoseconds first_pass = fresh_pass(executor);
    verify_passes();
    warm_up(executor, first_pass);
    result.samples = time_passes(executor);
    if (request.read_link) {
      std::future<LinkState> link =
          std::async(std::launch::async, read_link_state, request.device, sched_getcpu());
      while (link.wait_for(std::chrono::seconds(0)) != std::future_status::ready) fresh_pass(executor);
      result.link = link.get();
    }
  }
  workspace_.release_if_large();
  return result;
}

Nanoseconds Worker::fresh_pass(Executor& executor) {
  workspace_.reset();
  return executor.run_pass();
}

/// Returns the time of a typical pass.
Nanoseconds Worker::warm_up(Executor& executor, Nanoseconds first_pass) {
  // A long pass has warmed the GPU up by itself.
  const Nanoseconds long_pass = quick_ && warmed_up_ && !traced_ ? later_warm_up : second;
  if (first_pass >= long_pass) return first_pass;
  Nanoseconds enough = quick_ ? quick_warm_up : later_warm_up;
  if (!std::exchange(warmed_up_, true)) enough = first_warm_up;
  std::vector<Nanoseconds> times;
  for (Nanoseconds spent = 0; spent < enough && times.size() < most_warm_ups_; spent += times.back()) {
    report("warming up");
    times.push_back(fresh_pass(executor));
  }
  return summarize(times).median;
}

Nanoseconds Worker::trace_typical_pass(Executor& executor, const Plan& plan) {
  constexpr int attempts = 3;
  constexpr double tolerance = 1.15;
  report("tracing");
  const Nanoseconds typical = warm_up(executor, fresh_pass(executor));
  // The timeline shows a single pass, so one that met a hiccup is done again.
  for (int attempt = 1;; ++attempt) {
    report("tracing");
    const Nanoseconds time = trace_pass(executor, plan);
    if (attempt == attempts || ratio(time, typical) <= tolerance) return time;
    spool_.add({.type = RecordType::Restart});
    fresh_pass(executor);
  }
}

std::vector<Nanoseconds> Worker::time_passes(Executor& executor) {
  std::vector<Nanoseconds> samples;
  Nanoseconds spent = 0;
  do {
    report("timing");
    spent += samples.emplace_back(fresh_pass(executor));
  } while (quick_ ? !enough_quick_samples(samples.size(), spent) : !enough_samples(samples));
  return samples;
}

Nanoseconds Worker::trace_pass(Executor& executor, const Plan& plan) {
  PassLog log{recorder_time};
  workspace_.reset();
  if (std::ranges::any_of(
          plan.buffers, [](const PlanBuffer& each) { return each.used && each.memory == Memory::Managed; })) {
    discard_records();
    check(launch_spin(0, false, nullptr), "warm up");
    check(cudaDeviceSynchronize(), "warm up");
  }
  begin_capture();
  const Nanoseconds time = executor.run_pass(&log);
  const Nanoseconds end = recorder_time();
  end_capture();
  write_pass_records(spool_, plan, executor, log, end);
  for (const DeviceInfo& device : hello_.devices) {
    spool_.add({.place = {.device = static_cast<std::uint32_t>(device.id)},
                .name = spool_.name(device.name),
                .type = RecordType::DeviceName});
  }
  return time;
}

void Worker::report(const char* activity) {
  // Waking the parent before every short pass would disturb it.
  constexpr std::chrono::milliseconds shortest_interval(250);
  const auto now = std::chrono::steady_clock::now();
  if (activity == last_activity_ && now - last_report_ < shortest_interval) return;
  last_activity_ = activity;
  last_report_ = now;
  spool_.send(encode_message(Progress{activity}));
}

}  // namespace copyscope
