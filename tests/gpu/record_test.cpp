// Recording ordinary programs on a real GPU.
#include "engine/app/session/session_file.h"
#include "profiling/analysis/call_sites.h"
#include "profiling/analysis/event_query.h"
#include "tests/support/command.h"

namespace copyscope {
namespace {

using testing::Pair;

class GpuRecord : public Command {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    gpus = "";
  }

  int record_command(const std::string& command, const std::string& options = "") {
    const int code = copyscope("record -o s.copyscope " + options + " -- " + command);
    run = load_session(scratch / "s.copyscope").run({});
    trace = run.trace ? unpack_trace(*run.trace) : Trace();
    return code;
  }

  int record(const std::string& scene, const std::string& options = "") {
    return record_command(program + ' ' + scene, options);
  }
  std::vector<EventId> find(const char* query) const { return EventQuery(query).find_in(trace); }
  std::string call_of(EventId work) const { return trace.text(trace.event(trace.columns().call[work]).name); }

  std::vector<std::pair<EventKind, Bytes>> work() const {
    std::vector<std::pair<EventKind, Bytes>> all;
    for (EventId id = 0; id < trace.size(); ++id) {
      if (is_gpu_work(trace.event(id).kind)) all.emplace_back(trace.event(id).kind, trace.event(id).bytes);
    }
    return all;
  }

  /// The number of the line of the test program that has this text.
  static std::string line_with(const std::string& text) {
    const std::string source = file_text(source_file("tests/programs/known_work.cpp"));
    return "known_work.cpp:" +
           std::to_string(1 + std::ranges::count(source.substr(0, source.find(text)), '\n'));
  }

  std::string program = sibling_program("known-work");
  copyscope::Run run;
  Trace trace;
};

TEST_F(GpuRecord, EveryKindOfWorkComesInOrderWithItsCall) {
  ASSERT_EQ(record("every-kind", "--arguments"), 0) << err;
  EXPECT_EQ(out, "1 8\n");
  EXPECT_THAT(run.diagnostics, IsEmpty()) << err;
  using enum EventKind;
  ASSERT_THAT(work(),
              ElementsAre(Pair(Upload, 4 * mebibyte), Pair(Memset, 4000), Pair(Kernel, -1), Pair(Kernel, -1),
                          Pair(Download, 8000), Pair(Upload, 6000), Pair(DeviceCopy, 512)));
  EXPECT_THAT(run.devices.at(0).name, HasSubstr("NVIDIA"));
  EXPECT_EQ(trace.text(trace.event(find("increment").at(0)).name), "void known::increment<int>(int*, int)");
  EXPECT_EQ(trace.stream_order(trace.place(find("upload").at(0))), StreamOrder::Legacy);
  EXPECT_EQ(trace.stream_order(trace.place(find("increment").at(0))), StreamOrder::Blocking);
  EXPECT_EQ(Explainer(trace).wait_of(find("download").at(0)), (Wait{WaitReason::Event, find("delay").at(0)}));
  EXPECT_EQ(trace.detail(find("cudaMalloc -host").at(0), Detail::Size), 4 * mebibyte);
  const EventId pitched = find("cudaMemcpy2D").at(0);
  EXPECT_EQ(trace.detail(pitched, Detail::SourcePitch), 1024);
  EXPECT_EQ(trace.detail(pitched, Detail::Height), 30);
  EXPECT_EQ(trace.detail(pitched, Detail::TargetAddress).value(),
            trace.detail(find("cudaMalloc -host").at(0), Detail::TargetAddress));
  ASSERT_EQ(copyscope("report s.copyscope --range work --json"), 0);
  EXPECT_EQ(runs()[0]["devices"][0]["copies"], 2);
}

TEST_F(GpuRecord, AGraphIsRecordedNodeByNode) {
  ASSERT_EQ(record("graph"), 0) << err;
  EXPECT_EQ(run.traffic, (Traffic{5 * mebibyte, 20'000}));
  EXPECT_EQ(run.devices.at(0).kernels, 5);
  EXPECT_EQ(trace.work_of(find("cudaGraphLaunch").at(4)).size(), 3);
  EXPECT_THAT(trace.details(find("cudaGraphLaunch").at(0), Detail::PointsAt), testing::SizeIs(1))
      << "All its nodes use one buffer.";
  EXPECT_EQ(trace.detail(find("cudaGraphLaunch").at(0), Detail::Uploaded),
            (BufferShare{0, mebibyte}.value()));
  EXPECT_EQ(trace.detail(find("cudaGraphLaunch").at(0), Detail::Downloaded), (BufferShare{0, 4000}.value()));
}

TEST_F(GpuRecord, ADenseGraphHasItsNodesInWindowsAndOneOfLongKernelsEverywhere) {
  ASSERT_EQ(record("graphs 4"), 0) << err;
  std::map<std::size_t, int> launches_by_records;
  for (const EventId launch : find("cudaGraphLaunch")) {
    const std::vector<EventId> work = trace.work_of(launch);
    ++launches_by_records[work.size()];
    if (!work.empty()) {
      EXPECT_LT(trace.event(work.back()).end, trace.event(launch).end + 5 * millisecond);
    }
  }
  const int windows = launches_by_records[100];
  EXPECT_THAT(windows, testing::AllOf(testing::Ge(1), testing::Le(3)));
  EXPECT_THAT(launches_by_records,
              ElementsAre(Pair(0, 2 * windows), Pair(1, 2000 - 3 * windows), Pair(100, windows)));
  EXPECT_TRUE(run.has_diagnostic("graphs-not-expanded"));
  ASSERT_EQ(record("graphs 2", "--arguments"), 0) << err;
  EXPECT_EQ(run.devices.at(0).kernels, 100'000);
  EXPECT_TRUE(run.has_diagnostic("graphs-slowed"));
  ASSERT_EQ(record("long-graphs"), 0) << err;
  EXPECT_THAT(trace.work_of(find("cudaGraphLaunch").back()), testing::SizeIs(100));
  EXPECT_EQ(trace.tables().lost.total(), 0);
}

TEST_F(GpuRecord, CopiesToASymbolAndOfABoxAreComparedAndABatchHasItsBuffer) {
  ASSERT_EQ(record("other-copies", "--hash"), 0) << err;
  for (const char* call : {"cudaMemcpyToSymbol", "cudaMemcpy3D"})
    EXPECT_EQ(trace.detail(find(call).back(), Detail::Repeated), static_cast<int>(Repeat::Same)) << call;
  for (const EventId call : find("cudaMemcpyBatchAsync"))
    EXPECT_THAT(trace.details(call, Detail::Uploaded), ElementsAre(BufferShare{0, 300}.value()));
}

TEST_F(GpuRecord, EveryThreadAndTheDriversApi) {
  ASSERT_EQ(record("threads"), 0) << err;
  EXPECT_EQ(run.devices.at(0).upload.copies, 2000);
  EXPECT_EQ(run.traffic.upload, 5'000'000);
  ASSERT_EQ(record("driver", "--arguments"), 0) << err;
  ASSERT_THAT(work(), ElementsAre(Pair(EventKind::Upload, 3000), Pair(EventKind::Download, 2000)));
  EXPECT_EQ(call_of(find("upload").at(0)), "cuMemcpyHtoD");
  EXPECT_EQ(trace.detail(find("cuMemcpyHtoD").at(0), Detail::TargetAddress).value(),
            trace.detail(find("cuMemcpyDtoH").at(0), Detail::SourceAddress));
}

TEST_F(GpuRecord, PageMigrationsBeyondTheDriversQueue) {
  ASSERT_EQ(record("managed 1024"), 0) << err;
  EXPECT_EQ(run.devices.at(0).upload.bytes, gibibyte);
  EXPECT_GT(run.devices.at(0).download.bytes, 0);
}

TEST_F(GpuRecord, ForksAndRanksLandOnOneTimeline) {
  ASSERT_EQ(record("forks"), 0) << err;
  EXPECT_THAT(work(), ElementsAre(Pair(EventKind::Upload, 111), Pair(EventKind::Upload, 222),
                                  Pair(EventKind::Upload, 333)));
  EXPECT_EQ(find("range before").size(), 1);
  EXPECT_FALSE(run.has_diagnostic("cut-short"));
  ASSERT_EQ(record_command("sh -c 'for rank in 0 1; do OMPI_COMM_WORLD_RANK=$rank " + program +
                           " graph & done; wait'"),
            0)
      << err;
  EXPECT_EQ(run.devices.at(0).kernels, 10);
  EXPECT_THAT(trace.tables().host_names,
              testing::IsSupersetOf({Pair(testing::_, "Rank 0"), Pair(testing::_, "Rank 1")}));
}

TEST_F(GpuRecord, RanksOfOpenMpiAreNamed) {
  if (std::system("mpirun --version 2>/dev/null | grep -q 'Open MPI'") != 0)
    GTEST_SKIP() << "Open MPI is not installed";
  ASSERT_EQ(record_command("mpirun --allow-run-as-root --oversubscribe -n 2 " + program + " graph"), 0)
      << err;
  EXPECT_EQ(run.devices.at(0).kernels, 10);
  EXPECT_THAT(trace.tables().host_names, testing::Contains(Pair(testing::_, "Rank 1")));
}

TEST_F(GpuRecord, AnAbruptEndLosesAboutASecondAtMost) {
  for (const auto& [scene, microseconds, code] : {std::tuple{"crash", 100, 139},
                                                  {"exit", 2000, 5},
                                                  {"kill", 100'000, 137},
                                                  {"interrupt", 20'000, 130}}) {
    EXPECT_EQ(record(scene + (' ' + std::to_string(microseconds))), code) << err;
    EXPECT_TRUE(run.has_diagnostic("cut-short")) << scene;
    const double finished = std::stod(out);
    const double seconds_lost = 3 * (1 - static_cast<double>(find("delay").size()) / finished);
    std::cout << scene << " lost " << seconds_lost << " s\n";
    EXPECT_LT(seconds_lost, 1.2) << scene;
    EXPECT_EQ(find("never ends").size(), 1);
  }
}

TEST_F(GpuRecord, ARangeADelayAndADurationBoundIt) {
  ASSERT_EQ(record("steps 20", "--range EVEN"), 0) << err;
  EXPECT_EQ(run.traffic.upload, 10 * 1000);
  EXPECT_EQ(run.devices.at(0).kernels, 10);
  ASSERT_EQ(record("steps 500", "--delay 3 --duration 500ms"), 0) << err;
  EXPECT_NEAR(static_cast<double>(trace.length()), 5e8, 3e7);
  EXPECT_THAT(run.diagnostics, testing::Each(testing::Field(&Diagnostic::code, "pauses-cut"))) << err;
  ASSERT_EQ(record("steps 2", "--range missing"), 0);
  EXPECT_THAT(err, HasSubstr("'missing'"));
}

TEST_F(GpuRecord, StacksAndHashesNameTheLineThatRepeatsAnUpload) {
  ASSERT_EQ(record("constant", "--stacks --hash"), 0) << err;
  std::map<std::string, Bytes> repeated;
  for (const CallSite& site : rank_call_sites(trace)) {
    if (site.call == "cudaMemcpy") repeated[site.site] = site.repeated_bytes;
  }
  EXPECT_THAT(repeated,
              testing::UnorderedElementsAre(Pair(line_with("plain.data(), 1000") + " in constant", 0),
                                            Pair(line_with("&plain[1024]") + " in constant", 4 * mebibyte)));
}

constexpr const char* training_loop = R"(
import contextlib, os, sys, torch
profiled = len(sys.argv) > 1
activities = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
with torch.profiler.profile(activities=activities) if profiled else contextlib.nullcontext() as profile:
    torch.manual_seed(1)
    model = torch.nn.Sequential(torch.nn.Linear(512, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    data = torch.utils.data.TensorDataset(torch.randn(2560, 512), torch.randint(10, (2560,)))
    for inputs, labels in torch.utils.data.DataLoader(data, batch_size=128, num_workers=2):
        torch.cuda.nvtx.range_push("step")
        loss = torch.nn.functional.cross_entropy(model(inputs.cuda()), labels.cuda())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        last = loss.item()
        torch.cuda.nvtx.range_pop()
if profiled:
    profile.export_chrome_trace(sys.argv[1])
print(last)
)";

TEST_F(GpuRecord, PyTorchAgreesWithItsOwnProfiler) {
  if (std::system("python3 -c 'import torch' 2>/dev/null") != 0) GTEST_SKIP() << "PyTorch is not installed";
  const std::string script = scratch.write("train.py", training_loop);
  ASSERT_EQ(std::system(("python3 " + script + ' ' + scratch / "own.json" + " >" + scratch / "loss").c_str()),
            0);
  ASSERT_EQ(copyscope("report own.json --json"), 0) << err;
  const nlohmann::json own = runs()[0]["devices"][0];
  ASSERT_EQ(record_command("python3 train.py", "--stacks"), 0) << err;
  EXPECT_EQ(out, file_text(scratch / "loss"));
  std::cout << "PyTorch's profiler: " << own["copies"] << " copies, " << own["upload_bytes"] << " B up, "
            << own["download_bytes"] << " B down, " << own["kernels"] << " kernels\n";
  EXPECT_EQ(run.devices.at(0).copies, own["copies"]);
  EXPECT_EQ(run.devices.at(0).kernels, own["kernels"]);
  EXPECT_EQ(run.traffic, (Traffic{own["upload_bytes"], own["download_bytes"]}));
  EXPECT_EQ(find("range step").size(), 20);
  EXPECT_EQ(find("download train.py:16").size(), 20);

  ASSERT_EQ(record_command("python3 train.py again.json"), 0) << err;
  // Of two profilers one gets CUPTI. If that is not ours, it must be said.
  EXPECT_TRUE(run.has_diagnostic("not-traced") || run.devices.at(0).copies == own["copies"]) << err;
  ASSERT_EQ(
      record_command("python3 -m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 train.py"),
      0)
      << err;
  EXPECT_EQ(run.devices.at(0).copies, 2 * own["copies"].get<int>());
  EXPECT_THAT(trace.tables().host_names, testing::Contains(Pair(testing::_, "Rank 1")));
}

TEST_F(GpuRecord, WithoutPrefetchingManagedMemoryRunsAndCalibrationEnds) {
  prefix = "COPYSCOPE_WORKER=" + sibling_program("wsl-worker").string();
  EXPECT_EQ(copyscope("run managed --device 0 --json"), 1);
  int verified = 0;
  for (const nlohmann::json& each : runs()) {
    verified += each["verified"] == true ? 1 : 0;
    EXPECT_TRUE(each["verified"] == true || each["diagnostics"][0]["code"] == "unsupported")
        << each["diagnostics"];
  }
  EXPECT_GE(verified, 2);
  ASSERT_EQ(copyscope("calibrate"), 0) << err;
  EXPECT_EQ(nlohmann::json::parse(out)["derived"], "estimated times for prefetching");
}

}  // namespace
}  // namespace copyscope
