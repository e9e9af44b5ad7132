// The parent's side of a GPU run, against what a worker really said on a GPU (tests/data/README.md).
#include "engine/app/use_cases/run_sweep.h"
#include "profiling/base/files.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

WorkerOptions replaying(const std::string& mishap) {
  return {{sibling_program("replay-worker"), source_file("tests/data/recorded"), mishap},
          (mishap.starts_with("hang") || mishap.starts_with("babble") ? 2 : 60) * second};
}

Sweep replayed(const std::string& mishap, const SweepObserver& observer = {},
               const std::stop_token& stop = {}) {
  const CheckedExperiment experiment = experiment_from(file_text(source_file("tests/data/recorded.yaml")));
  return run_sweep(experiment, *choose_runner("0", replaying(mishap), stop).runner, observer, stop);
}

TEST(GpuRunner, BuildsRunsFromRealRecords) {
  const Sweep sweep = replayed("none");
  EXPECT_EQ(sweep.source, Source::Measured);
  EXPECT_THAT(sweep.device.name, HasSubstr("NVIDIA"));
  ASSERT_EQ(sweep.runs.size(), 2);
  for (const copyscope::Run& run : sweep.runs) {
    EXPECT_THAT(run.diagnostics, IsEmpty());
    EXPECT_EQ(run.verified, true);
    const DeviceTotals& totals = run.devices.at(0);
    EXPECT_EQ(std::tuple(totals.copies, totals.kernels), std::tuple(10, 5));
    EXPECT_EQ(totals.upload.bytes, run.traffic.upload);
    EXPECT_EQ(totals.download.bytes, 16 * mebibyte + 4096);
  }
  EXPECT_EQ(sweep.runs[0].devices[0].overlap, 0);
  EXPECT_GT(sweep.runs[1].devices[0].overlap, 0);
}

TEST(GpuRunner, RealWorkKnowsItsCallStepChunkAndStream) {
  const Trace trace = unpack_trace(*replayed("none").runs.at(1).trace);
  std::vector<std::string> uploads;
  std::vector<std::string> waits;
  for (EventId id = 0; id < trace.size(); ++id) {
    const Event event = trace.event(id);
    EXPECT_EQ(is_gpu_work(event.kind), trace.columns().call[id] != none);
    if (event.kind == EventKind::Sync) waits.push_back(trace.text(event.name));
    if (event.kind == EventKind::Upload)
      uploads.push_back(trace.text(event.step) + ' ' + std::to_string(event.chunk) + '/' +
                        trace.stream_name(event.place));
  }
  EXPECT_THAT(uploads, testing::UnorderedElementsAre("Copy input → work 0/0", "Copy input → work 1/1",
                                                     "Copy input → work 2/0", "Copy input → work 3/1"));
  EXPECT_THAT(waits, ElementsAre("cudaStreamSynchronize", "cudaDeviceSynchronize", "cudaDeviceSynchronize"));
}

TEST(GpuRunner, AMishapCostsOnlyItsPoint) {
  const std::vector<std::array<std::string, 3>> mishaps{
      {"crash-timer", "worker-died", "crashed (Aborted), saying: last words"},
      {"crash-tracer", "worker-died", "crashed"},
      {"hang-timer", "worker-hung", "no sign of life"},
      {"babble-timer", "worker-hung", "no sign of life"},
      {"nonsense-timer", "worker-died", "cannot be read"},
      {"garble-tracer", "worker-garbled", "damaged"},
      {"oom-timer", "out-of-memory", "No room"},
      {"wrong-timer", "wrong-data", "wrong"},
      {"wrong-tracer", "wrong-data", "wrong"}};
  for (const auto& [mishap, code, message] : mishaps) {
    SCOPED_TRACE(mishap);
    const Sweep sweep = replayed(mishap);
    ASSERT_EQ(sweep.runs.size(), 2);
    const copyscope::Run& struck = sweep.runs[0];
    EXPECT_TRUE(struck.failed());
    EXPECT_EQ(struck.diagnostics.at(0).code, code);
    EXPECT_THAT(struck.diagnostics[0].message, HasSubstr(message));
    EXPECT_EQ(struck.verified == false, code == "wrong-data");
    EXPECT_EQ(struck.time().has_value(), mishap.ends_with("tracer") || code == "wrong-data");
    EXPECT_FALSE(sweep.runs[1].failed());
    EXPECT_EQ(sweep.runs[1].devices.at(0).copies, 10);
    EXPECT_EQ(sweep.fastest(), 1);
  }
}

TEST(GpuRunner, ALostWorkersLastWordsKeepNoFolders) {
  const Scratch scratch;
  const std::string worker =
      scratch.script("failing", "[ \"$1\" = --trace ] || exec " + scratch.worker("none") +
                                    "\necho 'cannot load /home/ada/cuda/libcupti.so' >&2");
  const CheckedExperiment experiment = experiment_from(file_text(source_file("tests/data/recorded.yaml")));
  const Sweep sweep = run_sweep(experiment, *choose_runner("0", {{worker}}, {}).runner, {}, {});
  EXPECT_THAT(sweep.runs.at(0).diagnostics.at(0).message, HasSubstr("saying: cannot load libcupti.so"));
}

TEST(GpuRunner, StopKeepsTheFinishedRuns) {
  std::stop_source stop;
  const auto stop_at_second = [&](std::size_t, std::size_t point, std::string_view) {
    point == 1 && stop.request_stop();
  };
  const Sweep sweep = replayed("stall-second", {.on_activity = stop_at_second}, stop.get_token());
  EXPECT_EQ(sweep.runs.size(), 1);
  EXPECT_EQ(sweep.planned_runs, 2);
}

TEST(GpuRunner, LostRecordsAndAMissingTracerAreWarnings) {
  const copyscope::Run lossy = replayed("lose-tracer").runs.at(0);
  EXPECT_EQ(lossy.lost.dropped, 5);
  EXPECT_EQ(lossy.diagnostics.at(0).code, "lost-records");
  EXPECT_FALSE(lossy.failed());
  const copyscope::Run untraced = replayed("nocupti-tracer").runs.at(1);
  EXPECT_THAT(untraced.diagnostics.at(0).message, HasSubstr("CUPTI is missing"));
  EXPECT_EQ(untraced.trace, nullptr);
  EXPECT_FALSE(untraced.failed());
}

TEST(GpuRunner, WorkersTakeTurnsOnAnExclusiveGpu) {
  EXPECT_EQ(replayed("exclusive").runs.at(1).devices.at(0).copies, 10);
}

TEST(GpuRunner, AutoSimulatesAndSaysWhyWhereANumberFails) {
  const ChosenRunner chosen = choose_runner("auto", replaying("old-timer"), {});
  EXPECT_EQ(chosen.runner->blank_sweep().source, Source::Simulated);
  EXPECT_THAT(chosen.fallback_notice, HasSubstr("another version"));
  EXPECT_THAT(error_of([] { choose_runner("3", replaying("none"), {}); }),
              HasSubstr("GPU 3 cannot be used: this machine has 1 GPU"));
  EXPECT_THAT(error_of([] { choose_runner("0", {{"/nowhere/worker"}}, {}); }),
              HasSubstr("could not be started"));
}

}  // namespace
}  // namespace copyscope
