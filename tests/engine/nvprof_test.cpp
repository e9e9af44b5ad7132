// The databases that `nvprof -o` writes, alone and inside the Visual Profiler's sessions.
#include <regex>

#include <boost/beast/core/detail/base64.hpp>
#include <zlib.h>

#include "profiling/formats/callback_names.h"
#include "tests/support/imported.h"

namespace copyscope {
namespace {

std::string nvprof_database(const std::string& changes = "") {
  return database_of(file_text(source_file("tests/data/nvprof.sql")) + changes);
}

/// A database as the Visual Profiler puts it in a session, here in pieces of 300 bytes.
std::string pdm_element(const std::string& database) {
  const Scratch scratch;
  gzFile file = gzopen((scratch / "packed").c_str(), "wb");
  gzwrite(file, database.data(), database.size());
  gzclose(file);
  const std::string packed = file_text(scratch / "packed");
  std::string element = "<pdm>";
  for (std::size_t at = 0; at < packed.size(); at += 300) {
    const std::string piece = packed.substr(at, 300);
    std::string text(400, ' ');
    text.resize(boost::beast::detail::base64::encode(text.data(), piece.data(), piece.size()));
    element += "<split>" + text + "</split>";
  }
  return element + "</pdm>\n";
}

TEST(Nvprof, ASessionOfTheVisualProfilerOpensAsTheDatabasesOfItsTimeline) {
  const Scratch scratch;
  const std::string start = "<?xml version=\"1.0\"?>\n<session version=\"2\" hscale=\"1\">\n<timelinepdm>\n";
  const std::string pdm = pdm_element(nvprof_database());
  const std::string end = "</timelinepdm>\n<analysispdm>" + pdm + "</analysispdm>\n</session>";
  const Trace wanted = imported_trace({scratch.write("database", nvprof_database())});
  EXPECT_EQ(imported_trace({scratch.write("one", start + pdm + end)}), wanted);
  EXPECT_FALSE(open_results({scratch / "one"}).run({}).has_diagnostic("cut-short"));
  const std::string other =
      pdm_element(nvprof_database("UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET processId = 78"));
  EXPECT_EQ(imported_trace({scratch.write("two", start + pdm + other + end)}).size(), 2 * wanted.size());
  EXPECT_TRUE(open_results({scratch.write("cut", start + pdm.substr(0, pdm.size() - 60))})
                  .run({})
                  .has_diagnostic("cut-short"));
  EXPECT_THAT(
      error_of([&] { open_results({scratch.write("bad", start + pdm_element("no database") + end)}); }),
      HasSubstr(scratch / "bad is damaged"));
}

TEST(Nvprof, EveryKindOfRecordIsRead) {
  const Scratch scratch;
  const Trace trace = imported_trace({scratch.write("profile", nvprof_database())});
  EXPECT_THAT(
      event_lines(trace),
      ElementsAre("range load", "call cudaMemcpyAsync",
                  "upload 5000000000 B pageable>device on 0/13 by cudaMemcpyAsync", "call cudaEventRecord",
                  "call cudaStreamWaitEvent", "range solve", "call cudaLaunchKernel",
                  "sync cudaStreamSynchronize", "kernel scale(float*, int) x256 on 0/14 by cudaLaunchKernel",
                  "call runtime call 9000", "overhead tracing", "call cuLaunchKernel",
                  "kernel f x256 on 0/14 by cuLaunchKernel", "download 64 B device>pinned on 0/7",
                  "peer copy 2048 B device>device 1>0 on 0/7", "memset 512 B on 1/22",
                  "upload 4096 B managed>managed on 1/-", "download 8192 B managed>managed on 1/-",
                  "peer copy 1024 B managed>managed 0>1 on 1/-"));
  EXPECT_EQ(trace.tables().lost.untimed, 1);
  EXPECT_EQ(trace.length(), 1'870'000);
  const Event load = trace.event(event_called(trace, "load"));
  EXPECT_EQ(load.duration(), 899'500);
  EXPECT_EQ(trace.host_name(77, load.place.thread), "feeder");
  EXPECT_EQ(trace.event(event_called(trace, "cudaMemcpyAsync")).place, load.place);
  EXPECT_EQ(trace.event(event_called(trace, "solve")).end, trace.length());
  EXPECT_EQ(trace.detail(event_called(trace, "cudaStreamWaitEvent"), Detail::Awaits),
            event_called(trace, "cudaEventRecord"));
  EXPECT_EQ(trace.event(event_called(trace, "cudaStreamSynchronize")).place.stream, 14);
  EXPECT_EQ(trace.tables().rank_of(77), 3);
  EXPECT_EQ(trace.device_name(0), "Tesla K80");
  EXPECT_EQ(trace.stream_name({.process = 77, .stream = 13}), "copies");
  EXPECT_EQ(trace.stream_order({.process = 77, .stream = 13}), StreamOrder::Blocking);
  EXPECT_EQ(trace.stream_order({.process = 77, .stream = 22}), StreamOrder::Legacy);
}

TEST(Nvprof, TheGpusOfSeveralFilesAreKnownByTheirUuids) {
  const Scratch scratch;
  const std::string first = scratch.write("a.nvvp", nvprof_database());
  const auto gpus_with = [&](const std::string& changes) {
    return open_results({first, scratch.write("b.nvvp", nvprof_database(changes))}).run({}).devices.size();
  };
  EXPECT_EQ(gpus_with(""), 2);
  EXPECT_EQ(
      gpus_with(
          "UPDATE CUPTI_ACTIVITY_KIND_DEVICE SET uuid = x'440BC05B778AA2AAF210230B5A8EA938' WHERE id = 1"),
      3);
}

TEST(Nvprof, OnlyANameThatStatesARankGivesOne) {
  const Scratch scratch;
  const std::string renamed = nvprof_database("UPDATE StringTable SET value = 'pagerank2' WHERE _id_ = 5");
  EXPECT_EQ(imported_trace({scratch.write("profile", renamed)}).tables().rank_of(77), std::nullopt);
}

TEST(Nvprof, ARunThatCollectedMetricsIsSaidToHaveOtherTimes) {
  const Scratch scratch;
  const std::string table = "CREATE TABLE CUPTI_ACTIVITY_KIND_METRIC (id);";
  const auto warns = [&](const std::string& changes) {
    return open_results({scratch.write("profile", nvprof_database(changes))})
        .run({})
        .has_diagnostic("kernels-replayed");
  };
  EXPECT_FALSE(warns(table));
  EXPECT_TRUE(warns(table + "INSERT INTO CUPTI_ACTIVITY_KIND_METRIC VALUES (1)"));
}

TEST(Nvprof, TheNamesOfCallbacksAreThoseOfCuptisHeaders) {
  const std::filesystem::path toolkit = std::filesystem::path(COPYSCOPE_NVCC).parent_path().parent_path();
  if (!std::filesystem::exists(toolkit / "include/cupti_driver_cbid.h"))
    GTEST_SKIP() << "No headers of CUPTI";
  const std::regex line(R"(CBID_(_*cu\w+) *= *(\d+))");
  // nvprof ended with CUDA 12, whose ids are below these.
  for (const auto& [header, name_of_call, last] :
       {std::tuple("cupti_runtime_cbid.h", &runtime_call_name, 450),
        std::tuple("cupti_driver_cbid.h", &driver_call_name, 700)}) {
    const std::string text = file_text(toolkit / "include" / header);
    int checked = 0;
    for (std::sregex_iterator each(text.begin(), text.end(), line); each != std::sregex_iterator(); ++each) {
      if (std::stoi(each->str(2)) > last) continue;
      EXPECT_EQ(name_of_call(std::stoi(each->str(2))), plain_call_name(each->str(1)));
      ++checked;
    }
    EXPECT_GT(checked, 400);
  }
}

TEST(Nvprof, ARealDatabaseHasItsKernelsAndTheirLaunches) {
  const std::string file = shared_file("cases/public/nccl4.nvvp");
  if (file.empty()) GTEST_SKIP() << "COPYSCOPE_SHARED has no cases";
  std::vector<std::int64_t> kernels;
  const Session session = open_results({file});
  for (const DeviceTotals& device : session.run({}).devices) kernels.push_back(device.kernels);
  EXPECT_THAT(kernels, ElementsAre(8, 8, 4, 4));
  EXPECT_EQ(session.sweeps[0].device.name, "Tesla V100-SXM2-32GB");
  EXPECT_THAT(event_lines(imported_trace({file})),
              testing::Contains("kernel ncclBroadcastRingLLKernel_copy_i8(ncclColl) x1088 on 1/35 by "
                                "cudaLaunchCooperativeKernelMultiDevice"));
}

}  // namespace
}  // namespace copyscope
