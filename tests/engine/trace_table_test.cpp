// The timelines that nvprof and `nsys stats` print as CSV.
#include <regex>

#include "profiling/base/text.h"
#include "tests/support/advice.h"
#include "tests/support/imported.h"

namespace copyscope {
namespace {

class TraceTable : public testing::Test {
 protected:
  Trace read(const std::string& text) const { return imported_trace({scratch.write("table.txt", text)}); }
  std::string refusal(const std::string& text) const {
    return error_of([&] { read(text); });
  }
  copyscope::Run run_of(const std::string& text) const {
    return open_results({scratch.write("table", text)}).run({});
  }
  static std::string changed(const std::string& text, const char* pattern, const char* to) {
    return std::regex_replace(text, std::regex(pattern), to);
  }

  Scratch scratch;
  const std::string nvprof = file_text(source_file("tests/data/fuzz/table/nvprof"));
  const std::string nsys = file_text(source_file("tests/data/fuzz/table/nsys"));
  const std::string small =
      "\"Start\",\"Duration\",\"Size\",\"Device\",\"Stream\",\"Name\"\n"
      "ms,us,MB,,,\n"
      "573.581258,681.156000,4.000000,\"GTX 950 (0)\",\"13\",\"[CUDA memcpy HtoD]\"\n"
      "574.954674,145.473000,,\"GTX 950 (0)\",\"13\",\"add [219]\"\n";
};

TEST_F(TraceTable, NvprofsRowsOfEveryKindAreRead) {
  const Trace trace = read(nvprof);
  EXPECT_THAT(
      event_lines(trace),
      ElementsAre("range load", "call cudaMemcpyAsync",
                  "upload 4194304 B pageable>device on 1/13 by cudaMemcpyAsync", "call cudaLaunchKernel",
                  "kernel scale(float*, int) x256 on 1/13 by cudaLaunchKernel", "sync cudaDeviceSynchronize",
                  "memset 4 B on 1/7", "peer copy 524288 B device>device 1>0 on 1/7",
                  "download 65536 B managed>managed on 0/-"));
  EXPECT_EQ(trace.event(0).end, 900'000);
  EXPECT_EQ(trace.event(2).start, 9000);
  EXPECT_EQ(trace.event(2).duration(), 880'250);
  EXPECT_EQ(trace.device_name(0), "Tesla M40");
  EXPECT_EQ(trace.device_name(1), "Tesla K80");
  const copyscope::Run run = run_of(nvprof);
  ASSERT_EQ(run.diagnostics.size(), 1);
  EXPECT_EQ(run.diagnostics[0].code, "may-lack-records");
  EXPECT_THAT(run.diagnostics[0].message, AllOf(HasSubstr("3 records"), Not(HasSubstr("alice"))));
}

TEST_F(TraceTable, EachProcessKeepsItsOwnTablesAndUnits) {
  const std::string calls =
      "\"Start\",\"Duration\",\"Name\"\ns,ns,\n0.574900,5000,\"cudaLaunch (add [219])\"\n";
  const Trace trace = read("==5== Profiling result:\n" + small + "==6== Profiling result:\n" + small + calls);
  EXPECT_THAT(event_lines(trace),
              testing::UnorderedElementsAre("upload 4194304 B unknown>unknown on 0/13",
                                            "upload 4194304 B unknown>unknown on 0/13", "call cudaLaunch",
                                            "kernel add on 0/13", "kernel add on 0/13 by cudaLaunch"));
  const Event call = trace.event(event_called(trace, "cudaLaunch"));
  EXPECT_EQ(call.place.process, 6);
  EXPECT_EQ(call.start, 574'900'000 - 573'581'258);
  EXPECT_EQ(call.duration(), 5000);
}

TEST_F(TraceTable, NsightsTablesAreJoinedAndItsSummaryIsPassedOver) {
  EXPECT_THAT(event_lines(read(nsys)),
              ElementsAre("call cudaMemcpyAsync", "upload 4194000 B pinned>device on 0/13 by cudaMemcpyAsync",
                          "call cudaLaunchKernel",
                          "kernel void add<float, 2>(float *) x1024 on 0/13 by cudaLaunchKernel",
                          "download device>pageable on 0/13", "memset on 0/13",
                          "upload 66000 B managed>managed on 0/-"));
  EXPECT_TRUE(run_of(nsys).has_diagnostic("sizes-rounded"));
  EXPECT_FALSE(run_of(nsys).has_diagnostic("no-calls"));
  EXPECT_TRUE(run_of(small).has_diagnostic("no-calls"));
}

TEST_F(TraceTable, NsightsHeadingsOfEveryAgeGiveTheSameTrace) {
  const auto table = [](const std::string& headings, const std::string& row) {
    return headings + ",Device,Strm,Name\n" + row + ",Tesla T4 (0),7,[CUDA memcpy HtoD]\n";
  };
  const Trace wanted = read(table("Start (ns),Duration (ns),Bytes (B)", "1500000000,2500,2048000"));
  EXPECT_EQ(wanted.event(0).bytes, 2'048'000);
  EXPECT_EQ(wanted.length(), 2500);
  for (const auto& [headings, row] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Start(sec),Duration(nsec),Bytes", "1.500000,2500,2048000"},
           {"Start:ts_ns,Duration:dur_ns,Bytes:mem_B", "1500000000,2500,2048000"},
           {"Start (ms),Duration (μs),Bytes (MB)", "1500,2.5,2.048"},
           {"Start (usec),Duration (us),Bytes (KiB)", "1500000,2.500,2000"},
           {"Start,Duration,Bytes", "1.5 s,2.5us,2048 kB"}})
    EXPECT_EQ(read(table(headings, row)), wanted) << headings;
}

TEST_F(TraceTable, ATableThatWasSavedAgainGivesTheSameTrace) {
  const Trace wanted = read(small);
  const std::string bare = changed(changed(small, "\"", ""), "0+,", ",");
  const std::string semicolons = changed(small, ",", ";");
  for (const std::string& text :
       {"\xEF\xBB\xBF" + changed(small, "\n", "\r\n"), changed(small, "\n", "\r"),
        lower(small.substr(0, 50)) + small.substr(50), changed(small, ",", " , "), changed(small, ",", "\t"),
        semicolons, changed(semicolons, "\\.", ","), changed(bare, "4\\.,", "4,"),
        "sep=,\nMy run,,,,,\n#NAME?,,,,,\n,,,,,\n" + changed(small, "\n", ",,\n,,,,,\n"),
        small.substr(0, small.size() - 1)})
    EXPECT_EQ(read(text), wanted) << text;
}

TEST_F(TraceTable, WhatCouldBeMisreadIsRefusedWithItsLineAndCause) {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : small) utf16 += {letter, '\0'};
  for (const auto& [text, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {changed(small, "573.581258", "573.581.258"), "line 3: the start '573.581.258'"},
           {changed(small, "681.156000", "\"681,156\""), "two ways"},
           {changed(small, "574.954674", "########"), "line 4: the start '########'"},
           {changed(nsys, "1134711990", "1.13471E+09"), "rounded"},
           {changed(nsys, "1134711990,661398", "1134711990,661.398"), "thousands"},
           {changed(small, "ms,us,MB,,,\n", ""), "row of units"},
           {changed(small, "MB", "words"), "unknown unit"},
           {changed(small, "4.000000", "-4"), "out of range"},
           {changed(small, "4.000000,.*", "4.0Hello"), "line 3: the row lacks"},
           {changed(small, "\\[CUDA", "*[CUDA"), "line 3: the row has a size"},
           {R"("Duration","Grid X","Device","Stream","Name")", "lacks a column"},
           {utf16, "Save it as UTF-8"},
           {"Start,Duration,Name\nus,us,\n1,2,cudaMalloc\n", "--print-gpu-trace"},
           {"==5== Profiling result:\n\"Type\",\"Time(%)\",\"Time\",\"Calls\",\"Name\"\n,%,ms,,\n",
            "nvprof's summary"},
           {"==5== Profiling result:\n   Start  Duration   Size  Device  Stream  Name\n", "--csv"},
           {nsys.substr(nsys.find("Time (%)")), "a summary of totals from `nsys stats`"}})
    EXPECT_THAT(refusal(text), HasSubstr(message));
}

TEST_F(TraceTable, ATableThatIsCutInARowOpensUpToThatRow) {
  for (std::size_t length = small.find("574.") + 1; length < small.size() - 1; ++length) {
    const copyscope::Run run = run_of(small.substr(0, length));
    EXPECT_TRUE(run.has_diagnostic("cut-short")) << length;
    EXPECT_EQ(run.devices.at(0).copies, 1);
    EXPECT_EQ(run.devices.at(0).kernels, 0);
  }
}

TEST_F(TraceTable, ATableWithoutCallsSaysThatTheCallsAreWhatItLacks) {
  std::string rows = small;
  for (int i = 0; i < 10; ++i) rows += fmt::format("{},100,,\"GTX 950 (0)\",\"13\",\"add\"\n", 576 + i * i);
  EXPECT_EQ(advisor_of(scratch.write("table.csv", rows)).advice().doubt, Doubt::NoCalls);
}

TEST_F(TraceTable, ARealTableHasItsKnownTotals) {
  const std::string file = shared_file("cases/public/nvprof.csv");
  if (file.empty()) GTEST_SKIP() << "COPYSCOPE_SHARED has no cases";
  const DeviceTotals totals = open_results({file}).run({}).devices.at(0);
  EXPECT_EQ(totals.name, "GeForce GTX 950");
  EXPECT_EQ(totals.copies, 6);
  EXPECT_EQ(totals.upload.bytes, 16 * mebibyte);
  EXPECT_EQ(totals.download.bytes, 8 * mebibyte);
  EXPECT_EQ(totals.kernels, 2);
}

}  // namespace
}  // namespace copyscope
