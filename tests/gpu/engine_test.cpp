// The worker on a real GPU. These check what happened; tests/bench checks how fast.
#include "engine/app/use_cases/run_sweep.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

class Gpu : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_GPU(); }

  static Sweep measure(const std::string& yaml) {
    return run_sweep(experiment_from(yaml), *choose_runner("0", {}, {}).runner, {}, {});
  }

  static void expect_sound(const copyscope::Run& run) {
    SCOPED_TRACE(run.name);
    for (const Diagnostic& each : run.diagnostics) ADD_FAILURE() << each.message;
    EXPECT_EQ(run.verified, true);
    ASSERT_EQ(run.devices.size(), 1);
    EXPECT_EQ(run.devices[0].upload.bytes, run.traffic.upload);
    EXPECT_EQ(run.devices[0].download.bytes, run.traffic.download);
  }
};

TEST_F(Gpu, APipelineVerifiesAndOverlapsOnlyOnSeveralStreams) {
  for (const copyscope::Run& run : measure(small_pipeline()).runs) {
    expect_sound(run);
    EXPECT_EQ(run.devices.at(0).kernels, 64 * mebibyte / run.parameters[0].quantity->amount);
    EXPECT_EQ(run.devices[0].overlap > 0, run.parameters[1].quantity->amount > 1) << run.name;
  }
}

TEST_F(Gpu, OddSizesAndEveryDirectionVerify) {
  const Sweep sweep = measure(R"(
parameters: {memory: [pageable, pinned]}
buffers:
  host: {memory: $memory, size: 1000003}
  other: {memory: pageable, size: 1000003}
  a: {memory: device, size: 1000003}
  b: {memory: device, size: 1000003}
steps:
  - chunks: {size: 70001, streams: 3}
    steps:
      - copy: {from: host, to: a}
      - memset: {buffer: a, value: 200, size: 5}
      - repeat: 3
        steps: [{kernel: {buffer: a, rounds: 17}}]
      - copy: {from: a, to: b}
      - copy: {from: b, to: host, blocking: true}
  - copy: {from: host, to: other}
)");
  for (const copyscope::Run& run : sweep.runs) expect_sound(run);
}

TEST_F(Gpu, ARaceIsCaughtAsWrongData) {
  const copyscope::Run run = measure(with_buffers("{kernel: {buffer: a, duration: 20 ms}}, {copy: {from: in, "
                                                  "to: a}}, {copy: {from: a, to: out, stream: 1}}"))
                                 .runs.at(0);
  EXPECT_EQ(run.verified, false);
  EXPECT_THAT(run.diagnostics.front().message, HasSubstr("Buffer 'out'"));
  EXPECT_EQ(run.diagnostics.back().code, "race");
}

TEST_F(Gpu, APointThatDoesNotFitIsReportedAndTheSweepGoesOn) {
  const Sweep sweep = measure(
      "parameters: {memory: [device, pinned], size: [1000G, 1M]}\n"
      "buffers: {big: {memory: $memory, size: $size}, a: {memory: device, size: 1M}}\nsteps: [{copy: {from: "
      "big, to: a, size: 1M}}]");
  for (const int big : {0, 2}) {
    EXPECT_EQ(sweep.runs.at(big).diagnostics.at(0).code, "out-of-memory");
    expect_sound(sweep.runs.at(big + 1));
  }
}

TEST_F(Gpu, ALongRunLosesNoRecord) {
  const copyscope::Run run =
      measure(with_buffers("{chunks: {size: 1024, streams: 2}, steps: [{copy: {from: in, to: a}}]}"))
          .runs.at(0);
  expect_sound(run);
  EXPECT_EQ(run.devices.at(0).copies, 65'536);
}

TEST_F(Gpu, AWorkerThatIsSilentTooLongIsEndedAndReplaced) {
  const auto experiment = experiment_from("parameters: {time: [50 s, 1 ms]}\n" +
                                          with_buffers("{kernel: {buffer: a, duration: $time}}"));
  const Sweep sweep = run_sweep(experiment, *choose_runner("0", {.timeout = 4 * second}, {}).runner, {}, {});
  EXPECT_EQ(sweep.runs.at(0).diagnostics.at(0).code, "worker-hung");
  expect_sound(sweep.runs.at(1));
}

}  // namespace
}  // namespace copyscope
