// Other tools' traces, and ours for them.
#include <sstream>

#include <zlib.h>

#include "engine/app/report/csv_report.h"
#include "tests/support/command.h"
#include "tests/support/imported.h"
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

void write_database(const std::string& file, const std::string& sql) {
  Database::create(file).execute(sql);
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

RC_GTEST_PROP(ChromeExport, ReadsBackToTheSameTotalsAndNoThreadCrossesItself, ()) {
  // With this seed, two kernels of one stream overlap a little.
  const auto seed = *rc::gen::oneOf(rc::gen::just(28'592'942U), rc::gen::arbitrary<std::uint32_t>());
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
  const Trace plain = imported_trace({scratch.write("a.txt", chrome_trace(first + ',' + other))});
  EXPECT_THAT(plain.columns().end.to_vector(), ElementsAre(2500, 12'501));
  EXPECT_EQ(plain.event(0).source, MemoryKind::Pinned);
  const std::vector<std::string> spellings{
      "\xEF\xBB\xBF\r\n[\r\n" + other + ",\r\n" + first + "\r\n]\r\n", '[' + first + ',' + other + ",\n",
      R"({"x": ["\"traceEvents\"", "]"], "y": {"traceEvents": [1]}, "traceEvents" : [)" + first +
          ",{\"name\": \"a\n\\q\xC3\", \"ph\": \"i\"}," + other + "]}"};
  for (const std::string& text : spellings)
    EXPECT_EQ(imported_trace({scratch.write("b.yaml", text)}), plain) << text;
  const Trace untimed =
      imported_trace({scratch.write("c", chrome_trace(upload_event("0") + ',' + first + ',' + other))});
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

TEST_F(Importing, AFolderWithAFolderForEachNodeIsAJobAndOneOfSeparateRunsIsRefused) {
  const auto write = [&](const std::string& folder, int rank, const char* time) {
    std::filesystem::create_directories(scratch / folder);
    scratch.write(
        folder + "/trace.json",
        chrome_trace(upload_event(time), R"(, "distributedInfo": {"rank": )" + std::to_string(rank) + '}'));
  };
  write("job/node1", 0, "10");
  write("job/node2", 1, "11");
  ASSERT_EQ(copyscope("report job/node1 job/node2 --json"), 0) << err;
  const std::string of_both = out;
  ASSERT_EQ(copyscope("report job --json"), 0) << err;
  EXPECT_EQ(out, of_both);
  EXPECT_EQ(copyscope("export job -o job/node2/trace.json"), 2);

  write("runs/monday", 0, "10");
  write("runs/tuesday", 0, "90000");
  EXPECT_EQ(copyscope("report runs"), 2);
  EXPECT_THAT(err, AllOf(HasSubstr("nodes of one job"), HasSubstr("runs/*/")));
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
  const Trace trace = imported_trace({scratch / "profile"});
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
  write_database(scratch / "rocprof", "CREATE TABLE rocpd_op (start)");
  write_database(scratch / "aimless", "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end)");
  const std::initializer_list<std::pair<std::string, const char*>> cases{
      {whole.substr(0, whole.size() - 9), "cut short"},
      {std::string("\x1F\x8B\x08\0\0\0\0\0\0\3", 10), "cut short"},
      {chrome_trace(R"({"ph": "X", "cat": "cpu_op", "name": "a", "ts": 1, "dur": 1})"), "no GPU work"},
      {file_text(scratch / "cpu"), "no GPU work"},
      {file_text(scratch / "other"), "not a Copyscope session or an export of Nsight Systems"},
      {file_text(scratch / "aimless"), "no column copyKind"},
      {R"({"name": "a package"})", "no traceEvents"},
      {chrome_trace(R"({"ph" "X"})"), "damaged"},
      {std::string("\x89PNG\0\0\0\r", 8), "a PNG picture"},
      {std::string("\1\0\0\0\r", 5), "another kind"},
      {"==56== NVPROF is profiling process 56, command: ./main\n", "nvprof"},
      {"Start (ns),End (ns),Duration (ns),Name,PID\n1,3,2,load,7\n", "other than the GPU trace"},
      {R"(<?xml version="1.0"?><session hscale="1"><a name="steps"/></session>)", "with no timeline"},
      {file_text(scratch / "rocprof"), "a database of rocprof"},
      {chrome_trace(R"({"ph": "M", "name": "process_name", "args": {"name": "/device:GPU:0"}})"),
       "JAX or TensorFlow, but has no GPU work"},
      {chrome_trace(upload_event("1") + ',' + upload_event("40000000000000")),
       "bad.dat: The trace is longer than the limit of 417 days"},
      {chrome_trace(upload_event("1", R"("bytes": 20000000000000)")), "over the limit of 16 TiB"},
      {chrome_trace(upload_event("1") + ",\n\n" + R"({"ph" "X"})"), "line 3"},
      {"a,b\n1,2\n", "not a session, an experiment"}};
  for (const auto& [bytes, message] : cases) {
    scratch.write("bad.dat", bytes);
    EXPECT_EQ(copyscope("report bad.dat"), 2) << message;
    EXPECT_THAT(err, AllOf(HasSubstr(message), Not(HasSubstr("YAML"))));
  }
  EXPECT_EQ(copyscope("run overlap --device sim -o cpu"), 2) << "a trace is not overwritten";
}

TEST_F(Importing, ATraceThatIsCutAnywhereOpensUpToItsLastWholeEvent) {
  std::string events = upload_event("10");
  std::vector<std::size_t> ends;
  const std::size_t head = chrome_trace("").size() - 2;
  for (int i = 1; i < 4; ++i) {
    ends.push_back(head + events.size());
    events += ",\n" + upload_event(std::to_string(10 + 10 * i));
  }
  ends.push_back(head + events.size());
  const std::string whole = chrome_trace(events, R"(, "traceName": "x")");
  for (std::size_t length = ends.front(); length < whole.size(); ++length) {
    const copyscope::Run run = open_results({scratch.write("cut.json", whole.substr(0, length))}).run({});
    EXPECT_EQ(run.devices.at(0).copies, std::ranges::upper_bound(ends, length) - ends.begin()) << length;
    EXPECT_TRUE(run.has_diagnostic("cut-short")) << length;
    EXPECT_EQ(run.lost_records(), std::nullopt);
  }

  write_database(scratch / "big.sqlite", std::string(small_export) + R"(
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY SELECT 8, 1, 1, 2, 1005 + 10 * i, 1000 + 10 * i, 0, 7, 0, 16777216, 1 FROM n)");
  const std::string database = file_text(scratch / "big.sqlite");
  const copyscope::Run part =
      open_results({scratch.write("cut.sqlite", database.substr(0, database.size() * 2 / 3))}).run({});
  EXPECT_TRUE(part.has_diagnostic("cut-short"));
  EXPECT_THAT(part.devices.at(0).copies, AllOf(testing::Gt(2000), testing::Lt(5000)));
  EXPECT_EQ(part.devices.at(0).upload.bytes, 5'000'000'000 + 8 * (part.devices.at(0).copies - 2));
}

TEST_F(Importing, AJobOpensDespiteBadFilesAndNamesEach) {
  std::filesystem::create_directory(scratch / "job");
  const std::string rank = chrome_trace(upload_event("10") + ',' + upload_event("20"),
                                        R"(, "baseTimeNanoseconds": 1700000000000000000)");
  scratch.write("job/0.json", chrome_trace(upload_event("5") + R"(, {"ph" "X"})"));
  scratch.write("job/1.json", rank);
  scratch.write("job/2.json", "");
  scratch.write("job/3.json", rank.substr(0, rank.find("20,")));
  scratch.write("job/4.json", R"({"schemaVersion": 1, "devi)");
  scratch.write("job/empty.log", "");
  ASSERT_EQ(copyscope("report job"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("0.json is damaged"), HasSubstr("2.json is empty"),
                         HasSubstr("3.json ends in"), HasSubstr("4.json is cut short"),
                         Not(HasSubstr("empty.log")), Not(HasSubstr("an hour apart"))));

  ASSERT_EQ(copyscope("export job -o job/merged.json"), 0) << err;
  ASSERT_EQ(copyscope("report job --json"), 0) << err;
  EXPECT_EQ(runs()[0]["devices"][0]["copies"], 3);
  EXPECT_EQ(runs()[0]["time_ns"]["median"], 12'500);
  EXPECT_TRUE(runs()[0]["lost_records"].is_null());
}

TEST_F(Importing, QuotesThatPyTorchLeftUnescapedStayInTheName) {
  for (const std::string name : {R"(say "hi")", R"(5" disk)", R"x(split(",", "}"))x", R"(")", R"(a ", "b)"}) {
    const std::string range =
        R"({"ph": "X", "cat": "cpu_op", "name": ")" + name + R"(", "pid": 1, "tid": 1, "ts": 1, "dur": 1},)";
    const Trace trace =
        imported_trace({scratch.write("t.json", chrome_trace('\n' + range + '\n' + upload_event("5")))});
    EXPECT_EQ(trace.text(trace.event(0).name), name);
    EXPECT_EQ(trace.size(), 2);
  }
}

TEST_F(Importing, BytesThatAreNotUtf8SpoilNeitherTheTraceNorOtherNames) {
  std::string events;
  for (const std::string name : {"größe", "a\xFF\xC3z"})
    events +=
        R"({"ph": "X", "cat": "kernel", "pid": 0, "tid": 7, "ts": 1, "dur": 1, "name": ")" + name + "\"},";
  const std::string file =
      scratch.write("t.json", chrome_trace(events + "{}", ", \"traceName\": \"caf\xE9\""));
  EXPECT_THAT(event_lines(imported_trace({file})),
              testing::UnorderedElementsAre("kernel größe on 0/7", "kernel a??z on 0/7"));
}

TEST_F(Importing, ARangeThatNeverEndsLastsToTheEndAndSuchWorkIsCountedAsLost) {
  const std::string begun =
      R"({"ph": "B", "cat": "user_annotation", "name": "epoch", "pid": 9, "tid": 9, "ts": 1},
{"ph": "B", "cat": "kernel", "name": "k", "pid": 1, "tid": 7, "ts": 2},)";
  const Trace trace = imported_trace({scratch.write("t.json", chrome_trace(begun + upload_event("10")))});
  EXPECT_EQ(trace.size(), 2);
  EXPECT_EQ(trace.event(event_called(trace, "epoch")).duration(), 11'500);
  EXPECT_EQ(trace.tables().lost.untimed, 1);
}

TEST_F(Importing, NsightsWarningsArePassedOnAndDatesAreNotShiftedTwice) {
  const auto write_rank = [&](const char* name, const std::string& start, const std::string& more) {
    write_database(scratch / name, std::string(small_export) + R"(
DELETE FROM NVTX_EVENTS; DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME;
UPDATE CUPTI_ACTIVITY_KIND_MEMCPY SET start = start + 1700000005000000000, end = end + 1700000005000000000;
CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT )" +
                                       start + " AS utcEpochNs;" + more);
  };
  write_rank("a", "1700000000000000000", "PRAGMA journal_mode = WAL");
  write_rank("b", "1700000002000000000",
             "CREATE TABLE DIAGNOSTIC_EVENT (severity, text); INSERT INTO DIAGNOSTIC_EVENT VALUES (1, "
             "'Profiling has started.'), "
             "(2, 'Not all CUDA events might have been collected. See /home/alice/log')");
  ASSERT_EQ(copyscope("report a b"), 0) << err;
  EXPECT_THAT(
      out, AllOf(HasSubstr("Not all CUDA events"), Not(HasSubstr("has started")), Not(HasSubstr("alice"))));
  EXPECT_EQ(open_results({scratch / "a", scratch / "b"}).run({}).lost_records(), std::nullopt);
  EXPECT_EQ(imported_trace({scratch / "a", scratch / "b"}).length(), 500);
  EXPECT_FALSE(std::filesystem::exists(scratch / "a-wal") || std::filesystem::exists(scratch / "a-shm"));
}

TEST_F(Importing, AnExportReadsBackToTheSameFindings) {
  const auto rules_of = [&](const std::string& file) {
    EXPECT_EQ(copyscope("report --json --profile h200 --range work " + file), 0) << err;
    std::vector<std::pair<std::string, std::int64_t>> rules;
    const nlohmann::json run = runs()[0];
    for (const nlohmann::json& finding : run["findings"])
      rules.emplace_back(finding["rule"], finding["saving_ns"]);
    return rules;
  };
  for (const std::string name :
       {"forgotten-stream-slow", "double-buffer-slow", "lookup-table-slow", "sync-each-chunk-slow"}) {
    const std::string recording = source_file("tests/data/planted/" + name + ".copyscope");
    ASSERT_EQ(copyscope("export -o again.json " + recording), 0) << err;
    EXPECT_EQ(rules_of("again.json"), rules_of(recording)) << name;
  }
}

TEST_F(Importing, TheSharedCasesOfMisreadInputGiveTheirRightAnswers) {
  const std::string cases = shared_file("cases");
  if (cases.empty()) GTEST_SKIP() << "COPYSCOPE_SHARED has no cases";
  for (const auto& [command, code, text] : std::initializer_list<std::tuple<std::string, int, const char*>>{
           {"report made/lost-events.sqlite", 0, "Not all CUDA events"},
           {"report made/unescaped-quote.json", 0, "Imported"},
           {"run made/thousands-in-list.yaml", 2, "is ambiguous"},
           {"run made/two-documents.yaml", 2, "second YAML document"},
           {"run made/merge-key.yaml", 0, "Simulated"}}) {
    const std::size_t space = command.find(' ') + 1;
    EXPECT_EQ(copyscope(command.substr(0, space) + cases + '/' + command.substr(space)), code) << command;
    EXPECT_THAT(out + err, HasSubstr(text));
  }
}

TEST_F(Importing, WhateverCouldBeARankAndIsNotReadIsNamed) {
  std::filesystem::create_directories(scratch / "job/node2");
  for (const std::string rank : {"0", "1"})
    scratch.write("job/" + rank + ".json",
                  chrome_trace(upload_event('1' + rank),
                               R"(, "distributedInfo": {"rank": )" + rank + R"(, "world_size": 8})"));
  std::filesystem::create_symlink("gone.json", scratch / "job/2.json");
  scratch.write("job/3.json.bz2", "BZh91AY&SY");
  scratch.write("job/4.json.tmp", "");
  scratch.write("job/5.json", "{}");
  scratch.write("job/6.spool", "junk");
  ASSERT_EQ(copyscope("report job --json"), 0) << err;
  for (const char* named :
       {"2.json", "3.json.bz2", "4.json.tmp", "5.json", "6.spool", "node2/", "had 8 ranks"})
    EXPECT_THAT(runs()[0]["diagnostics"].dump(), HasSubstr(named));
}

TEST_F(Importing, TwoTracesInOneFileAreRefused) {
  scratch.write("both.json", chrome_trace(upload_event("10")) + '\n' + chrome_trace(upload_event("20")));
  EXPECT_EQ(copyscope("report both.json"), 2);
  EXPECT_THAT(err, HasSubstr("a second JSON document"));
}

TEST_F(Importing, ATraceThatIsCutShortStaysMarkedWhereverItGoes) {
  const std::string whole = chrome_trace(upload_event("10") + ',' + upload_event("20"));
  scratch.write("cut.json", whole.substr(0, whole.find("20,")));
  for (const char* command : {"export cut.json -o out.csv", "export cut.json -o out.json", "try cut.json"}) {
    EXPECT_EQ(copyscope(command), 0) << err;
    EXPECT_THAT(err, HasSubstr("Cut short")) << command;
  }
  ASSERT_EQ(copyscope("report out.json --json"), 0) << err;
  EXPECT_EQ(runs()[0]["diagnostics"][0]["code"], "cut-short");
}

}  // namespace
}  // namespace copyscope
