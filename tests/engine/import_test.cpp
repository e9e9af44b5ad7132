// Other tools' traces, and ours for them.
#include <sstream>

#include <sqlite3.h>
#include <zlib.h>

#include "engine/report/csv_report.h"
#include "engine/run/open.h"
#include "tests/support/command.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

using Importing = Command;

std::string upload_event(
    const std::string& start,
    const std::string& more = R"("device": 1, "stream": 7, "bytes": 100, "correlation": 5)") {
  return R"j({"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy HtoD (Pinned -> Device)", "pid": 1, "tid": 7, "dur": 2.5, "ts": )j" +
         start + R"(, "args": {)" + more + "}}";
}

std::string chrome_trace(const std::string& events, const std::string& more = "") {
  return R"({"traceEvents": [)" + events + ']' + more + '}';
}

Trace trace_in(const std::vector<std::string>& files) {
  return unpack_trace(*open_results(files).run({}).trace);
}

void write_database(const std::string& file, const char* sql) {
  sqlite3* database = nullptr;
  sqlite3_open(file.c_str(), &database);
  EXPECT_EQ(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(database);
  sqlite3_close(database);
}

constexpr const char* small_export = R"(
CREATE TABLE StringIds (id, value); INSERT INTO StringIds VALUES (1, 'cudaMemcpyAsync_v3020'), (2, 'solve');
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (bytes, copyKind, srcKind, dstKind, end, start, deviceId, streamId, correlationId, globalPid, copyCount);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (5000000000, 1, 0, 2, 300, 200, 0, 7, 9, 16777216, 4), (4096, 12, 7, 7, 700, 600, 0, NULL, NULL, 16777216, NULL);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId); INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (100, 150, 16777219, 9, 1);
CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid);
INSERT INTO NVTX_EVENTS VALUES (100, 400, 59, NULL, 2, 16777219), (500, NULL, 60, '<b>open', NULL, 16777219), (1, NULL, 75, 'a domain', NULL, 16777219);
CREATE TABLE TARGET_INFO_GPU (id, name); INSERT INTO TARGET_INFO_GPU VALUES (0, 'Unused'), (3, 'Used');
CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId); INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (3, 0);
)";

TEST_F(Importing, RealTracesGiveTheirKnownTotalsAndSurviveAnExport) {
  const std::filesystem::path expected = shared_file("traces/expected.tsv");
  if (expected.empty()) GTEST_SKIP() << "COPYSCOPE_SHARED has no traces";
  std::istringstream lines(file_text(expected));
  std::string line;
  std::getline(lines, line);
  int checked = 0;
  for (std::string file; lines >> file && std::getline(lines, line); ++checked) {
    const std::string path = expected.parent_path() / file;
    ASSERT_EQ(copyscope("report --json " + path), 0) << err;
    const nlohmann::json run = runs().at(0);
    EXPECT_EQ(run["source"], "imported");
    std::vector<std::string> found;
    for (const nlohmann::json& device : run["devices"]) {
      std::string& row = found.emplace_back();
      for (const char* key : {"id", "copies", "kernels", "span_ns", "idle_ns", "kernel_ns", "transfer_ns",
                              "overlap_ns", "upload_bytes", "download_bytes"})
        row += '\t' + device.at(key).dump();
    }
    EXPECT_THAT(found, testing::Contains(line)) << file;
    ASSERT_EQ(copyscope("export -o again.json " + path), 0) << err;
    EXPECT_EQ(open_results({scratch / "again.json"}).run({}).devices, open_results({path}).run({}).devices)
        << file;
  }
  EXPECT_GE(checked, 9);
}

RC_GTEST_PROP(ChromeExport, ReadsBackToTheSameTotalsAndNoThreadCrossesItself, (std::uint32_t seed)) {
  const Scratch scratch;
  copyscope::Run run{.samples = {1}};
  run.attach(random_trace(seed, 60));
  RC_PRE(!run.devices.empty());
  std::ostringstream json;
  write_chrome_trace({.sweeps = {{.source = Source::Simulated, .runs = {run}}}}, {}, json);
  const Session again = open_results({scratch.write("trace", json.str())});
  RC_ASSERT(again.run({}).devices == run.devices);
  RC_ASSERT(again.run({}).samples.at(0) == 1000);
  RC_ASSERT(again.sweeps[0].source == Source::Simulated);
  std::map<int, std::set<long>> taken;
  const nlohmann::json parsed = nlohmann::json::parse(json.str());
  for (const nlohmann::json& event : parsed["traceEvents"]) {
    for (long tick = 0; event["ph"] == "X" && tick < std::lround(1000 * event["dur"].get<double>()); ++tick)
      RC_ASSERT(taken[event["tid"]].insert(std::lround(1000 * event["ts"].get<double>()) + tick).second);
  }
}

TEST_F(Importing, AChromeTraceIsReadInEverySpelling) {
  const std::string first = upload_event("1712195495506161.288");
  const std::string other = upload_event(R"("1712195495506171.2894")");
  const Trace plain = trace_in({scratch.write("a.txt", chrome_trace(first + ',' + other))});
  EXPECT_THAT(plain.columns().end, ElementsAre(2500, 12'501));
  EXPECT_EQ(plain.event(0).source, MemoryKind::Pinned);
  const std::vector<std::string> spellings{
      "\xEF\xBB\xBF\r\n[\r\n" + other + ",\r\n" + first + "\r\n]\r\n", '[' + first + ',' + other + ",\n",
      R"({"x": ["\"traceEvents\"", "]"], "y": {"traceEvents": [1]}, "traceEvents" : [)" + first +
          ",{\"name\": \"a\n\\q\xC3\", \"ph\": \"i\"}," + other + "]}"};
  for (const std::string& text : spellings)
    EXPECT_EQ(trace_in({scratch.write("b.yaml", text)}), plain) << text;
  const Trace untimed =
      trace_in({scratch.write("c", chrome_trace(upload_event("0") + ',' + first + ',' + other))});
  EXPECT_EQ(untimed.columns().end, plain.columns().end);
  EXPECT_EQ(untimed.tables().lost.untimed, 1);

  // Larger than a batch, so that events and escapes straddle its edges.
  std::string many;
  for (int i = 0; i < 30'000; ++i)
    many += upload_event(std::to_string(3 * i) + "e0", R"("bytes": 3, "note": "\\\"}]\\")") + ',';
  gzFile packed = gzopen((scratch / "many").c_str(), "wb");
  gzputs(packed, chrome_trace(many + "{}").c_str());
  gzclose(packed);
  EXPECT_EQ(open_results({scratch / "many"}).run({}).devices.at(0).upload.bytes, 90'000);
}

TEST_F(Importing, RanksLandOnOneTimelineAndRangesLimitTheTotals) {
  std::filesystem::create_directory(scratch / "job");
  const std::string steps =
      R"({"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "pid": 9, "tid": 9, "ts": 0, "dur": 20},
{"ph": "B", "cat": "user_annotation", "name": "ProfilerStep#2", "pid": 9, "tid": 9, "ts": 100}, {"ph": "E", "pid": 9, "tid": 9, "ts": 130},)";
  scratch.write("job/0.json",
                chrome_trace(steps + upload_event("10") + ',' + upload_event("50"),
                             R"(, "baseTimeNanoseconds": 1000000, "distributedInfo": {"rank": 0})"));
  scratch.write("job/1.json",
                chrome_trace(upload_event("10", R"("device": 2, "bytes": 7)"),
                             R"(, "baseTimeNanoseconds": 1100000, "distributedInfo": {"rank": 1})"));
  ASSERT_EQ(copyscope("report job --json"), 0) << err;
  const std::string of_folder = out;
  EXPECT_EQ(runs()[0]["time_ns"]["median"], 130'000);
  ASSERT_EQ(copyscope("report job/0.json job/1.json --json"), 0) << err;
  EXPECT_EQ(out, of_folder);
  ASSERT_EQ(copyscope("report job --range profilerstep --json"), 0) << err;
  EXPECT_EQ(runs()[0]["time_ns"]["median"], 50'000);
  EXPECT_EQ(runs()[0]["devices"][0]["upload_bytes"], 100);
  EXPECT_EQ(runs()[0]["devices"][1]["upload_bytes"], 7);
  ASSERT_EQ(copyscope("report job --range 'ProfilerStep#1' --json"), 0) << err;
  EXPECT_EQ(runs()[0]["devices"][1]["copies"], 0);
  EXPECT_EQ(copyscope("report job --range ProfilerSteps"), 2);
  EXPECT_THAT(err, HasSubstr("Did you mean 'ProfilerStep'?"));
  EXPECT_EQ(copyscope("compare job job/0.json --range ProfilerStep"), 0) << err;
  EXPECT_EQ(copyscope("export job -o job.svg --range ProfilerStep"), 0) << err;
  ASSERT_EQ(copyscope("export job -o job.copyscope"), 0) << err;
  ASSERT_EQ(copyscope("report job.copyscope --json"), 0) << err;
  EXPECT_EQ(out, of_folder);
}

TEST_F(Importing, FilesThatAreNotOfOneJobAreSaidToBeSo) {
  std::filesystem::create_directory(scratch / "job");
  scratch.write("job/config.json", R"({"rate": 1})");
  const std::string early = scratch.write("job/early.json", chrome_trace(upload_event("10")));
  EXPECT_TRUE(open_results({early, early}).run({}).has_diagnostic("same-trace"));
  scratch.write("job/late.json", chrome_trace(upload_event("1712195495506161")));
  const copyscope::Run both = open_results({scratch / "job"}).run({});
  EXPECT_TRUE(both.has_diagnostic("clocks-differ"));
  EXPECT_EQ(both.devices.at(0).copies, 2);
  EXPECT_EQ(both.time()->median, 2500);
  EXPECT_EQ(copyscope("export job -o part.json --range step"), 2);
}

TEST_F(Importing, AnNsightExportIsReadByItsColumnsNames) {
  write_database(scratch / "profile", small_export);
  const Trace trace = trace_in({scratch / "profile"});
  const DeviceTotals totals = device_totals(trace).at(0);
  EXPECT_EQ(totals.name, "Used");
  EXPECT_EQ(totals.upload.bytes, 5'000'000'000);
  EXPECT_EQ(totals.pageable_copies, 1);
  EXPECT_EQ(trace.length(), 600);
  EXPECT_EQ(trace.event(2).merged, 3);
  EXPECT_EQ(trace.text(trace.event(trace.columns().call[2]).name), "cudaMemcpyAsync");
  EXPECT_EQ(trace.event(3).end, 600) << "a range with no end lasts to the end";
  EXPECT_EQ(trace.event(4).source, MemoryKind::Managed);
}

TEST_F(Importing, AnNsightReportIsConvertedOrTheCommandIsGiven) {
  scratch.write("my run.nsys-rep",
                std::string("NVIDIA Tegra Profiler Report 2025@3") + std::string(50, '\0'));
  prefix = "PATH=" + scratch.path().string() + ":/usr/bin";
  EXPECT_EQ(copyscope("report 'my run.nsys-rep'"), 2);
  EXPECT_THAT(err, HasSubstr("nsys export --type sqlite 'my run.nsys-rep'"));
  write_database(scratch / "converted", small_export);
  std::filesystem::permissions(scratch.write("nsys", "#!/bin/sh\ncp converted \"$5\"\n"),
                               std::filesystem::perms::owner_all);
  ASSERT_EQ(copyscope("report 'my run.nsys-rep' --json"), 0) << err;
  EXPECT_EQ(runs()[0]["devices"][0]["copies"], 2);
}

TEST_F(Importing, ABadFileIsToldWhatIsWrongWithIt) {
  const std::string whole = chrome_trace(upload_event("1"));
  write_database(scratch / "other", "CREATE TABLE t (x)");
  write_database(scratch / "cpu", "CREATE TABLE StringIds (id, value)");
  write_database(scratch / "whole", small_export);
  write_database(scratch / "aimless", "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end)");
  const std::initializer_list<std::pair<std::string, const char*>> cases{
      {whole.substr(0, whole.size() - 9), "cut short"},
      {file_text(scratch / "whole").substr(0, 9000), "cut short"},
      {std::string("\x1F\x8B\x08\0\0\0\0\0\0\3", 10), "cut short"},
      {chrome_trace(R"({"ph": "X", "cat": "cpu_op", "name": "a", "ts": 1, "dur": 1})"), "no GPU work"},
      {file_text(scratch / "cpu"), "no GPU work"},
      {file_text(scratch / "other"), "not a Copyscope session or an export of Nsight Systems"},
      {file_text(scratch / "aimless"), "no column copyKind"},
      {R"({"name": "a package"})", "no traceEvents"},
      {chrome_trace(R"({"ph" "X"})"), "damaged"},
      {std::string("\x89PNG\0\0\0\r", 8), "another kind"},
      {"a,b\n1,2\n", "not a session, an experiment"}};
  for (const auto& [bytes, message] : cases) {
    scratch.write("bad.dat", bytes);
    EXPECT_EQ(copyscope("report bad.dat"), 2) << message;
    EXPECT_THAT(err, HasSubstr(message));
  }
  EXPECT_EQ(copyscope("run overlap --device sim -o whole"), 2) << "a trace is not overwritten";
}

}  // namespace
}  // namespace copyscope
