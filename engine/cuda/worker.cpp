#include "engine/cuda/worker.h"

#include <utility>

#include <unistd.h>

#include "engine/cuda/devices.h"
#include "engine/experiment/yaml.h"
#include "profiling/analysis/statistics.h"
#include "profiling/cupti/recorder.h"

namespace copyscope {

Worker::Worker(SpoolWriter& spool, bool traced) : spool_(spool), traced_(traced), hello_(describe_devices()) {
  if (traced_ && !hello_.devices.empty()) {
    try {
      start_recorder(spool_);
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
  } catch (const OutOfMemory& error) {
    result.diagnostics = {{Severity::Error, "out-of-memory", error.what()}};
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
  if (request.experiment != yaml_) {
    experiment_ = require_valid(read_experiment(request.experiment, "request"), "request");
    yaml_ = request.experiment;
  }
  const Plan plan = experiment_.plan(request.run);

  check(cudaSetDevice(request.device), "use the GPU");
  workspace_.prepare(plan);
  Executor executor(plan, workspace_);
  ExpectedData expected(plan.buffers.size());
  report("filling the buffers");
  workspace_.fill(expected);

  const Traffic traffic = plan.traffic();
  Result result{.upload_bytes = traffic.upload, .download_bytes = traffic.download};
  const auto verify_passes = [&] {
    report("checking every byte");
    for (std::int64_t pass = 0; pass < executor.passes(); ++pass) expected.apply(plan);
    result.diagnostics = workspace_.verify(plan, expected);
    result.verified = result.diagnostics.empty();
  };
  // One worker checks the first pass, which starts from poison. The other checks what all its passes leave.
  if (traced_) {
    result.samples = {trace_typical_pass(executor, plan, request.device)};
    verify_passes();
  } else {
    report("warming up");
    const Nanoseconds first_pass = executor.run_pass();
    verify_passes();
    warm_up(executor, first_pass);
    result.samples = time_passes(executor);
  }
  workspace_.release_if_large();
  return result;
}

/// Returns the time of a typical pass.
Nanoseconds Worker::warm_up(Executor& executor, Nanoseconds first_pass) {
  constexpr Nanoseconds long_pass = second;
  if (first_pass >= long_pass) return first_pass;
  // An idle GPU lowers its clocks and its link speed, and takes a moment to raise them.
  const Nanoseconds enough = std::exchange(warmed_up_, true) ? 20 * millisecond : 150 * millisecond;
  std::vector<Nanoseconds> times;
  for (Nanoseconds spent = 0; spent < enough; spent += times.back()) {
    report("warming up");
    times.push_back(executor.run_pass());
  }
  return summarize(times).median;
}

Nanoseconds Worker::trace_typical_pass(Executor& executor, const Plan& plan, int device) {
  constexpr int attempts = 3;
  constexpr double tolerance = 1.15;
  report("tracing");
  const Nanoseconds typical = warm_up(executor, executor.run_pass());
  // The timeline shows a single pass, so one that met a hiccup is done again.
  for (int attempt = 1;; ++attempt) {
    report("tracing");
    const Nanoseconds time = trace_pass(executor, plan, device);
    if (attempt == attempts || ratio(time, typical) <= tolerance) return time;
    spool_.add({.type = RecordType::Restart});
    executor.run_pass();
  }
}

std::vector<Nanoseconds> Worker::time_passes(Executor& executor) {
  std::vector<Nanoseconds> samples;
  do {
    report("timing");
    samples.push_back(executor.run_pass());
  } while (!enough_samples(samples));
  return samples;
}

Nanoseconds Worker::trace_pass(Executor& executor, const Plan& plan, int device) {
  std::vector<Nanoseconds> stamps;
  begin_capture();
  const Nanoseconds time = executor.run_pass(recorder_time, stamps);
  const Nanoseconds end = recorder_time();
  end_capture();

  const auto process = static_cast<std::uint32_t>(getpid());
  const Place gpu{.process = process, .device = static_cast<std::uint32_t>(device)};
  spool_.add({.start = stamps.front(), .end = end, .type = RecordType::Cover});
  spool_.add(
      {.place = gpu, .name = spool_.name(hello_.devices.at(device).name), .type = RecordType::DeviceName});
  for (int i = 0; i < plan.streams; ++i) {
    Place stream = gpu;
    stream.stream = recorder_stream_id(workspace_.stream(i));
    spool_.add({.place = stream, .name = spool_.name(std::to_string(i)), .type = RecordType::StreamName});
  }
  const Place host{.process = process, .thread = static_cast<std::uint32_t>(gettid())};
  for (std::size_t i = 0; i < stamps.size(); ++i) {
    const bool is_step = i < plan.ops.size();
    spool_.add({.start = stamps[i],
                .place = host,
                .name = is_step ? spool_.name(plan.step_labels[plan.ops[i].step]) : 0,
                .count = is_step ? plan.ops[i].chunk : none,
                .type = RecordType::StepMark});
  }
  return time;
}

void Worker::report(const char* activity) {
  // Waking the parent before every short pass would disturb it.
  const auto now = std::chrono::steady_clock::now();
  if (activity == last_activity_ && now - last_report_ < std::chrono::milliseconds(250)) return;
  last_activity_ = activity;
  last_report_ = now;
  spool_.send(encode_message(Progress{activity}));
}

}  // namespace copyscope
