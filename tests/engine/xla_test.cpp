// The Chrome traces of JAX and TensorFlow.
#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "tests/support/imported.h"

namespace copyscope {
namespace {

std::string xla_trace() {
  return file_text(source_file("tests/data/fuzz/xla/seed"));
}

TEST(Xla, WorkIsOnlyWhatRanInAStreamAndTheHostsEventsAreItsCalls) {
  const Scratch scratch;
  const Trace trace = imported_trace({scratch.write("trace", xla_trace())});
  EXPECT_THAT(event_lines(trace),
              ElementsAre("range train_step", "call cuMemcpyHtoDAsync",
                          "upload 4096 B pinned>device on 1/14 by cuMemcpyHtoDAsync", "call cuLaunchKernel",
                          "sync cuStreamSynchronize", "kernel fusion_1 x256 on 1/14 by cuLaunchKernel",
                          "memset 512 B on 1/14", "peer copy 64 B device>device 1>0 on 1/14",
                          "download 8 B device>pageable on 1/14"));
  EXPECT_EQ(trace.host_name(0, 5), "python3");
}

TEST(Xla, TheMachinesOfOneTraceKeepTheirOwnGpus) {
  const Scratch scratch;
  std::string events;
  for (const int pid : {1, 2})
    events += fmt::format(
        R"({{"ph": "M", "name": "process_name", "pid": {0}, "args": {{"name": "node{0} /device:GPU:0"}}}},
{{"ph": "X", "name": "k", "tid": 7, "ts": 1, "dur": 5, "pid": {0}, "args": {{"kernel_details": "regs:1"}}}},)",
        pid);
  const Trace trace = imported_trace({scratch.write("trace", '[' + events + "{}]")});
  EXPECT_THAT(event_lines(trace), ElementsAre("kernel k on 0/7", "kernel k on 1/7"));
}

TEST(Xla, TheBinaryProfileBesideATraceIsNotMissed) {
  const Scratch scratch;
  scratch.write("node.xplane.pb", "\n\1");
  EXPECT_THAT(error_of([&] { open_results({scratch.path()}); }), HasSubstr(".trace.json.gz"));
  scratch.write("node.trace.json.gz", xla_trace());
  EXPECT_THAT(open_results({scratch.path()}).run({}).diagnostics, IsEmpty());
}

TEST(Xla, AnotherToolsTraceMayNameAThreadAsXlaNamesAGpu) {
  const Scratch scratch;
  const std::string file = scratch.write(
      "trace", R"([{"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 1, "dur": 1},
{"ph": "M", "name": "thread_name", "pid": 9, "tid": 9, "args": {"name": "/device:GPU:0"}}])");
  EXPECT_THAT(event_lines(imported_trace({file})), ElementsAre("kernel k on 0/7"));
}

TEST(Xla, ATraceOfATpuIsNamedAsOne) {
  const Scratch scratch;
  const std::string file =
      scratch.write("trace", boost::replace_all_copy(xla_trace(), "device:GPU", "device:TPU"));
  EXPECT_THAT(error_of([&] { open_results({file}); }), HasSubstr("on a TPU"));
}

TEST(Xla, ARealTraceHasItsKnownTotalsAndACallForAllItsWork) {
  const std::string file = shared_file("cases/recordings/jax.trace.json.gz");
  if (file.empty()) GTEST_SKIP() << "COPYSCOPE_SHARED has no cases";
  std::map<std::string, int> counts;
  for (const std::string& line : event_lines(imported_trace({file}))) {
    const std::size_t place = line.find(" on 0/");
    if (place != std::string::npos)
      ++counts[(line.starts_with("kernel") ? "kernel" : line.substr(0, place)) +
               line.substr(line.rfind(' '))];
  }
  EXPECT_THAT(counts, ElementsAre(testing::Pair("download 4 B device>pinned cuMemcpyDtoHAsync", 10),
                                  testing::Pair("kernel cuGraphLaunch", 50),
                                  testing::Pair("upload 16777216 B pinned>device cuMemcpyHtoDAsync", 10)));
}

}  // namespace
}  // namespace copyscope
