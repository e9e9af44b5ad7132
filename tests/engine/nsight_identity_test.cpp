// The machines, GPUs, ranks and call sites of Nsight Systems' exports.
#include <fmt/core.h>

#include "profiling/formats/symbols.h"
#include "profiling/trace/builder.h"
#include "tests/support/imported.h"

namespace copyscope {
namespace {

class NsightIdentity : public testing::Test {
 protected:
  /// An export in which process 1 runs a kernel on its GPU 0, from `start`.
  std::string rank(const std::string& name, int start, const std::string& more) const {
    return scratch.write(name, database_of(fmt::format(R"(
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, streamId);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({0}, {0} + 100, 1 << 24, 0, 7);
CREATE TABLE TARGET_INFO_GPU (id, name, uuid, busLocation, cuDevice);
CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid, uuid);
CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
CREATE TABLE META_DATA_CAPTURE (name, value);
{1})",
                                                       start, more)));
  }
  /// Their kernels take turns, so only what the files state can tell their GPUs apart.
  std::size_t gpus_of(const std::string& first, const std::string& other) const {
    return open_results({rank("a", 100, first), rank("b", 200, other)}).run({}).devices.size();
  }
  static std::string host(const std::string& name) {
    return "INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', '" + name + "');";
  }
  static std::string uses(int gpu, int pid = 1) {
    return fmt::format("INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES ({}, 0, {}, NULL);", gpu, pid);
  }

  Scratch scratch;
  const std::string two_gpus =
      "INSERT INTO TARGET_INFO_GPU VALUES (0, 'A', '110BC05B-778a-a2aa-f210-230b5a8ea938', '0000:01:00.0', "
      "0), "
      "(1, 'B', '220bc05b-778a-a2aa-f210-230b5a8ea938', '0000:02:00.0', 1);";
  const std::string second_process =
      "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (500, 600, 2 << 24, 0, 7);";
};

TEST_F(NsightIdentity, ACallsSiteIsTheUsersInnermostFunctionOfItsChain) {
  const Session session = open_results({rank("a", 100, R"(
CREATE TABLE StringIds (id, value);
INSERT INTO StringIds VALUES (1, 'cudaMemcpy_v3020'), (2, 'cudaMemcpy'), (3, '/home/someone/solver'),
  (4, 'void thrust::copy<float>(float*)'), (5, 'Grid::step(int)'), (6, 'main'), (7, '0x7f00'), (8, '/lib/libcuda.so.1');
CREATE TABLE CUDA_CALLCHAINS (id, symbol, module, stackDepth);
INSERT INTO CUDA_CALLCHAINS VALUES (9, 6, 3, 4), (9, 7, 8, 0), (9, 2, 3, 1), (9, 4, 3, 2), (9, 5, 3, 3);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId, eventClass, callchainId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 20, 1 << 24, 1, 1, 0, NULL), (10, 20, 1 << 24, 1, 1, 67, 9),
  (30, 40, 1 << 24, 2, 1, 0, 9), (50, 60, 1 << 24, 3, 1, 0, NULL);)")});
  const Trace trace = unpack_trace(*session.run({}).trace);
  std::vector<std::string> sites(3);
  for (EventId id = 0; id < sites.size(); ++id) sites[id] = trace.text(trace.event(id).step);
  EXPECT_THAT(sites, ElementsAre("Grid::step in solver", "Grid::step in solver", ""));
}

TEST_F(NsightIdentity, AFunctionsNameEndsAtItsParametersWhereverAnAnonymousNamespaceIs) {
  EXPECT_EQ(without_parameters("(anonymous namespace)::step(int)"), "(anonymous namespace)::step");
  EXPECT_EQ(without_parameters("step((anonymous namespace)::Grid&)"), "step");
}

TEST_F(NsightIdentity, AGpuIsKnownByItsUuidOrElseByItsMachineAndBus) {
  EXPECT_EQ(gpus_of(two_gpus + uses(1), two_gpus + uses(1)), 1);
  EXPECT_EQ(gpus_of(two_gpus + uses(0), two_gpus + uses(1)), 2);
  EXPECT_EQ(gpus_of(two_gpus, two_gpus + "UPDATE TARGET_INFO_GPU SET cuDevice = 1 - id"), 2);
  const std::string by_bus = two_gpus + "UPDATE TARGET_INFO_GPU SET uuid = NULL;";
  EXPECT_EQ(gpus_of(by_bus + host("n1") + uses(0), by_bus + host("n1") + uses(0)), 1);
  EXPECT_EQ(gpus_of(by_bus + host("n1") + uses(0), by_bus + host("n1") + uses(1)), 2);
  EXPECT_EQ(gpus_of(by_bus + host("n1") + uses(0), by_bus + host("n2") + uses(0)), 2);
  EXPECT_EQ(gpus_of(host("n1"), host("n1")), 1);
  EXPECT_EQ(gpus_of(host("n1"), host("n2")), 2);
}

TEST_F(NsightIdentity, ProcessesOfOneFileThatEachHaveAGpu0AreToldApart) {
  const std::string file = rank("a", 100, two_gpus + second_process + uses(0) + uses(1, 2));
  EXPECT_EQ(open_results({file}).run({}).devices.size(), 2);
}

TEST_F(NsightIdentity, AUuidIsSpelledAsTheRecorderSpellsIt) {
  TraceBuilder recorded;
  recorded.identify({.process = 1, .device = 0}, "110bc05b778aa2aaf210230b5a8ea938");
  EXPECT_EQ(imported_trace({rank("a", 100, two_gpus + uses(0))}).tables().identities,
            std::move(recorded).finish().tables().identities);
}

TEST_F(NsightIdentity, TheRankIsTheInnermostLaunchersAndNothingElseIsKept) {
  const std::string variables =
      "INSERT INTO META_DATA_CAPTURE SELECT 'PROCESS_0:ENVIRONMENT_VARIABLE', column1 FROM (VALUES "
      "('LOCAL_RANK=\"9\"'), ('OMPI_COMM_WORLD_RANK=\"5\"'), ('SLURM_PROCID=\"0\"'), ('RANK=\"x\"'), "
      "('TOKEN=secret'));";
  const auto rank_with = [&](const std::string& more) {
    return imported_trace({rank("a", 100, more)}).tables().rank_of(1);
  };
  EXPECT_EQ(rank_with(variables), 5);
  EXPECT_EQ(
      rank_with("INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('DeviceEnvironment', 'A=b;PMI_RANK=2;RANK=12')"),
      12);
  EXPECT_EQ(rank_with(variables + "CREATE TABLE MPI_RANKS AS SELECT 1 << 24 AS globalTid, 6 AS rank"), 6);
  EXPECT_EQ(rank_with(variables + second_process), std::nullopt) << "it is the rank of the workers' launcher";

  save_session(open_results({rank("a", 100, variables + host("alices-node"))}), scratch / "kept");
  EXPECT_THAT(file_text(scratch / "kept"),
              AllOf(HasSubstr("Rank 5"), Not(HasSubstr("secret")), Not(HasSubstr("alice"))));
}

TEST_F(NsightIdentity, APeerCopyKeepsBothEnds) {
  const std::string copies =
      "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, globalPid, deviceId, streamId, bytes, copyKind, "
      "srcKind, "
      "dstKind, srcDeviceId, dstDeviceId); INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES "
      "(300, 400, 1 << 24, 0, 7, 8, 10, 2, 2, 2, 1), (500, 600, 1 << 24, 0, 7, 8, 8, 2, 2, 0, 0)";
  EXPECT_THAT(event_lines(imported_trace({rank("a", 100, copies)})),
              ElementsAre("kernel on 0/7", "peer copy 8 B device>device 2>1 on 0/7",
                          "device copy 8 B device>device on 0/7"));
}

}  // namespace
}  // namespace copyscope
