// What CUPTI's records must tell for a wait to be explained.
#include "engine/app/use_cases/run_sweep.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

/// Why the only upload of these steps waited.
WaitReason why_the_upload_waited(const std::string& steps) {
  const Sweep sweep =
      run_sweep(experiment_from(with_buffers(steps)), *choose_runner("0", {}, {}).runner, {}, {});
  if (!sweep.runs.at(0).trace) throw std::runtime_error("The run has no timeline.");
  const Trace trace = unpack_trace(*sweep.runs.at(0).trace);
  const std::vector<EventKind>& kinds = trace.columns().kind;
  return Explainer(trace).wait_of(std::ranges::find(kinds, EventKind::Upload) - kinds.begin()).reason;
}

TEST(GpuCauses, AWaitIsTracedToItsReason) {
  SKIP_WITHOUT_GPU();
  const std::string kernel = "{kernel: {buffer: a, duration: 2 ms}}";
  const std::string upload = "{copy: {from: in, to: b, stream: 1}}";
  const auto on = [](const std::string& kind, const std::string& step) {
    return "{streams: " + kind + ", steps: [" + step + "]}";
  };
  EXPECT_EQ(why_the_upload_waited(kernel + ", " + upload), WaitReason::Nothing);
  EXPECT_EQ(why_the_upload_waited(kernel + ", {copy: {from: in, to: b}}"), WaitReason::Stream);
  EXPECT_EQ(why_the_upload_waited(kernel + ", {record: done}, {wait: {event: done, stream: 1}}, " + upload),
            WaitReason::Event);
  EXPECT_EQ(why_the_upload_waited(on("legacy", kernel) + ", " + on("blocking", upload)),
            WaitReason::DefaultStream);
  EXPECT_EQ(why_the_upload_waited(on("blocking", kernel) + ", " + on("legacy", upload)),
            WaitReason::DefaultStream);
  EXPECT_EQ(why_the_upload_waited(on("legacy", kernel) + ", " + on("per-thread", upload)),
            WaitReason::DefaultStream);
}

}  // namespace
}  // namespace copyscope
