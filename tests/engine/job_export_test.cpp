// A job that is exported as a Chrome trace reads back as the same job.
#include <fmt/core.h>

#include "tests/support/command.h"
#include "tests/support/imported.h"

namespace copyscope {
namespace {

class JobExport : public Command {
 protected:
  /// The report in JSON, and its verdict.
  nlohmann::json report_of(const std::string& job) {
    EXPECT_EQ(copyscope("report --json " + job), 0) << err;
    nlohmann::json run = runs().at(0);
    run.erase("name");
    run.erase("diagnostics");
    EXPECT_EQ(copyscope("report " + job), 0) << err;
    const std::size_t heading_end = out.find('\n');
    run["verdict"] = out.substr(heading_end, out.find("\n\n") - heading_end);
    return run;
  }

  nlohmann::json expect_same_report(const std::string& job) {
    EXPECT_EQ(copyscope("export -o again.json " + job), 0) << err;
    nlohmann::json before = report_of(job);
    EXPECT_EQ(nlohmann::json::diff(before, report_of("again.json")).dump(1), "[]") << job;
    return before;
  }

  /// Ten iterations of a kernel, a peer copy and an all-reduce, which the late rank starts 5 ms after the
  /// other.
  static std::string rank(int number, int gpu, bool is_late) {
    std::string events;
    int correlation = 0;
    const auto add = [&](const char* category, const char* name, int start, int duration,
                         const std::string& more = "") {
      events += fmt::format(
          R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": {}, "tid": 7, "ts": {}, "dur": {}, "args": {{"correlation": {}{}}}}},)",
          category, name, gpu, start, duration, correlation, more);
    };
    for (int from = 100; from < 80'000; from += 8000) {
      const int start = from + (is_late ? 5000 : 0);
      ++correlation;
      add("cuda_runtime", "cudaLaunchKernel", start, 5);
      add("kernel", "forward", start + 10, 1900);
      ++correlation;
      add("cuda_runtime", "cudaMemcpyPeerAsync", start + 10, 5);
      add("gpu_memcpy", "Memcpy PtoP (Device -> Device)", start + 1910, 50,
          fmt::format(R"(, "bytes": 4096, "fromDevice": {}, "toDevice": {})", gpu, 1 - gpu));
      ++correlation;
      add("cuda_runtime", "cudaLaunchKernel", start + 20, 5);
      add("kernel", "ncclDevKernel_AllReduce", start + 1960, from + 7900 - start - 1960,
          R"(, "Collective name": "allreduce", "Process Group Name": "dp \"0\"", "Group size": 2, "In msg nelems": 1000, "dtype": "Float")");
      ++correlation;
      add("cuda_runtime", "cudaDeviceSynchronize", start + 30, from + 7910 - start - 30);
    }
    return fmt::format(R"({{"distributedInfo": {{"rank": {}}}, "traceEvents": [{}{{}}]}})", number, events);
  }
};

TEST_F(JobExport, RanksCollectivesAndPeerCopiesAreKept) {
  std::filesystem::create_directory(scratch / "job");
  scratch.write("job/a.json", rank(4, 1, false));
  scratch.write("job/b.json", rank(6, 0, true));
  const nlohmann::json report = expect_same_report("job");
  EXPECT_EQ(report["straggler"], 6);
  EXPECT_EQ(report["collectives"][0]["group"], "dp \"0\"");
  const std::vector<std::string> events = event_lines(imported_trace({scratch / "again.json"}));
  EXPECT_THAT(events, testing::UnorderedElementsAreArray(event_lines(imported_trace({scratch / "job"}))));
  EXPECT_THAT(events, AllOf(testing::Contains(HasSubstr("peer copy 4096 B device>device 1>0")),
                            testing::Contains(HasSubstr("AllReduce 4000 B"))));
}

TEST_F(JobExport, TheNamesOfThreadsAndStreamsAndTheCopyEnginesAreKept) {
  const std::string file =
      scratch.write("profile", database_of(file_text(source_file("tests/data/nvprof.sql"))));
  ASSERT_EQ(copyscope("export -o again.json profile"), 0) << err;
  const Trace again = imported_trace({scratch / "again.json"});
  EXPECT_EQ(again.tables().host_names, imported_trace({file}).tables().host_names);
  EXPECT_EQ(again.stream_name({.process = 77, .stream = 13}), "copies");
  EXPECT_EQ(open_results({scratch / "again.json"}).sweeps[0].device.copy_engines, 2);
}

TEST_F(JobExport, RealJobsGiveTheSameVerdictStragglerAndFindings) {
  const std::string cases = shared_file("cases");
  if (cases.empty()) GTEST_SKIP() << "COPYSCOPE_SHARED has no cases";
  for (const auto& [job, straggler] :
       {std::pair("/public/dlrm", 7), std::pair("/made/late-rank", 1), std::pair("/recordings/two-ranks", 1)})
    EXPECT_EQ(expect_same_report(cases + job)["straggler"], straggler) << job;
  for (const char* other : {"/made/four-nodes", "/recordings/jax.trace.json.gz"})
    expect_same_report(cases + other);
}

}  // namespace
}  // namespace copyscope
