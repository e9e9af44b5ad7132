#include "tests/support/data_flow_cases.h"

namespace copyscope {
namespace {

class GpuDataFlow : public DataFlowRecording {};

TEST_P(GpuDataFlow, IsFollowed) {
  SKIP_WITHOUT_GPU();
  gpus = "";
  expect_its_evidence("data-flow");
}

TEST_P(GpuDataFlow, IsSampledByAPlainRecording) {
  SKIP_WITHOUT_GPU();
  gpus = "";
  expect_its_sample("data-flow");
}

INSTANTIATE_TEST_SUITE_P(Scenes, GpuDataFlow, testing::ValuesIn(data_flow_cases));

}  // namespace
}  // namespace copyscope
