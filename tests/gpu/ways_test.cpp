// Every way to move data, on a real GPU.
#include <map>

#include "engine/app/use_cases/run_sweep.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

Sweep on_the_gpu(const std::string& yaml) {
  return run_sweep(experiment_from(yaml), *choose_runner("0", {}, {}).runner, {}, {});
}

TEST(GpuWays, AllVerifyAndShowOnTheTimeline) {
  SKIP_WITHOUT_GPU();
  std::map<std::string, Trace> traces;
  for (const copyscope::Run& run : on_the_gpu(file_text(source_file("tests/data/ways.yaml"))).runs) {
    if (run.has_diagnostic("unsupported") && run.diagnostics.front().message.ends_with("older toolkit."))
      continue;
    for (const Diagnostic& each : run.diagnostics) ADD_FAILURE() << run.name << ": " << each.message;
    EXPECT_EQ(run.verified, true) << run.name;
    if (run.trace) traces[run.name] = unpack_trace(*run.trace);
  }
  const auto totals = [&](const char* name) { return device_totals(traces.at(name)).at(0); };
  EXPECT_GE(totals("managed faults").upload.bytes, 2'000'003);
  EXPECT_GE(totals("managed prefetch").download.bytes, 2'000'003);
  EXPECT_EQ(totals("mapped").copies, 0);
  EXPECT_EQ(totals("box by rows").upload.copies, 5 * 4 * 2);
  EXPECT_EQ(totals("box by planes").upload.copies, 4 * 2);
  EXPECT_EQ(totals("box by volumes").upload.copies, 2);
  EXPECT_EQ(totals("staged").pageable_copies, 0);
  EXPECT_EQ(totals("staged").download.bytes, 2'000'003);
  EXPECT_EQ(totals("every third").kernels, 2);
  EXPECT_EQ(totals("graph").kernels, 3 * 4);
  EXPECT_EQ(std::ranges::count(traces.at("host work").columns().kind, EventKind::HostWork), 3);
  EXPECT_EQ(traces.at("threads").tables().stream_names.size(), 3);
  EXPECT_THAT(traces.at("legacy stream").tables().stream_names,
              testing::Contains(testing::Pair(testing::_, "legacy")));
}

TEST(GpuWays, TheEnvironmentIsSetForEachRun) {
  SKIP_WITHOUT_GPU();
  const Sweep sweep =
      on_the_gpu("parameters: {blocking: [0, 1]}\nenvironment: {CUDA_LAUNCH_BLOCKING: $blocking}\n" +
                 with_buffers("{kernel: {buffer: a, duration: 5 ms}}, {copy: {from: in, to: b, stream: 1}}"));
  EXPECT_GT(sweep.runs.at(0).devices.at(0).overlap, 0);
  EXPECT_EQ(sweep.runs.at(1).devices.at(0).overlap, 0);
}

TEST(GpuWays, AHighPriorityKernelOvertakesOneThatFillsTheGpu) {
  SKIP_WITHOUT_GPU();
  const Sweep sweep = on_the_gpu(
      "parameters: {priority: [normal, high]}\n" +
      with_buffers("{kernel: {buffer: a, rounds: 40000}}, {host: 1 ms}, {streams: {priority: $priority}, "
                   "steps: [kernel: {buffer: b, size: 1 MiB, rounds: 1, stream: 1}]}"));
  ASSERT_TRUE(sweep.runs.at(0).trace && sweep.runs.at(1).trace);
  // When the small kernel ends, as a share of the large one.
  const auto small_ends = [&](std::size_t run) {
    const Trace trace = unpack_trace(*sweep.runs.at(run).trace);
    std::vector<Event> kernels;
    for (EventId id = 0; id < trace.size(); ++id) {
      if (trace.columns().kind[id] == EventKind::Kernel) kernels.push_back(trace.event(id));
    }
    return ratio(kernels.at(1).end - kernels.at(0).start, kernels.at(0).duration());
  };
  EXPECT_GT(small_ends(0), 0.8);
  EXPECT_LT(small_ends(1), 0.3);
}

TEST(GpuWays, APeerCopyVerifiesOrIsRefusedClearly) {
  SKIP_WITHOUT_GPU();
  const copyscope::Run run = on_the_gpu(
                                 "buffers: {a: {memory: device, size: 1M}, b: {memory: device, size: 1M, "
                                 "gpu: second}}\nsteps: [copy: {from: a, to: b}]")
                                 .runs.at(0);
  if (probe_gpus({}, {}).devices.size() > 1) {
    EXPECT_EQ(run.verified, true);
  } else {
    EXPECT_THAT(run.diagnostics.at(0).message, HasSubstr("this machine has only one"));
  }
}

}  // namespace
}  // namespace copyscope
