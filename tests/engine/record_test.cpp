// Recorder, as far as it needs no GPU. tests/gpu has the rest.
#include <csignal>

#include "engine/app/use_cases/import_trace.h"
#include "engine/app/use_cases/open.h"
#include "engine/app/use_cases/record_program.h"
#include "profiling/analysis/call_sites.h"
#include "profiling/analysis/event_query.h"
#include "profiling/formats/recording.h"
#include "tests/support/command.h"

namespace copyscope {
namespace {

class Recorder : public Command {
 protected:
  void SetUp() override { SKIP_WITHOUT_CUDA(); }

  /// The names of the ranges that a program with no CUDA in it leaves.
  std::multiset<std::string> ranges_of(const std::string& range) const {
    const Scratch spools;
    RecordedProgram program({.command = {sibling_program("known-work"), "ranges"}, .range = range},
                            spools.path());
    while (!program.exit_code()) usleep(1000);
    ImportFacts facts;
    std::multiset<std::string> names;
    for (const Trace& trace : read_recording(traces_in(spools.path()).files, facts).traces) {
      for (const NameId name : trace.columns().name.to_vector()) names.insert(trace.text(name));
    }
    return names;
  }
};

TEST_F(Recorder, TheProgramsInputOutputAndCodeAreUntouched) {
  scratch.write("input", "typed\n");
  EXPECT_EQ(
      copyscope(
          R"(record -- sh -c 'cat; printf "%s|" "$@"; echo own >&2; exit 7' sh '[1,2]' '' --json -- -o <input)"),
      7);
  EXPECT_EQ(out, "typed\n[1,2]||--json|--|-o|");
  EXPECT_THAT(err, AllOf(testing::StartsWith("own\n"), HasSubstr("never started CUDA")));
  ASSERT_EQ(copyscope("report sh.copyscope --json"), 0) << err;
  EXPECT_EQ(runs()[0]["source"], "recorded");
  EXPECT_EQ(runs()[0]["diagnostics"][1]["code"], "no-gpu-work");
  EXPECT_EQ(copyscope("record sh -c 'kill -INT 0'"), 130);
  EXPECT_TRUE(std::filesystem::exists(scratch / "sh-2.copyscope"));
  EXPECT_EQ(copyscope("record -o k.copyscope -- sh -c 'kill -TERM $PPID; exec sleep 60'"), 143);
  EXPECT_THAT(traces_in(scratch.path()).files, IsEmpty());
}

TEST_F(Recorder, AFailedProgramReplacesNothingAndIsNeverFaster) {
  ASSERT_EQ(copyscope("export pinned -o good.copyscope"), 0) << err;
  const std::string good = file_text(scratch / "good.copyscope");
  EXPECT_EQ(copyscope("record -o good.copyscope -- false"), 1);
  EXPECT_EQ(file_text(scratch / "good.copyscope"), good);
  EXPECT_EQ(copyscope("record -- false"), 1);
  EXPECT_THAT(err, HasSubstr("false.copyscope"));
  EXPECT_EQ(copyscope("compare good.copyscope false.copyscope --fail-if-slower 5%"), 1);
  EXPECT_THAT(out, HasSubstr("cannot be compared"));
}

TEST_F(Recorder, BadUsageStartsNothing) {
  scratch.write("notes.txt", "mine");
  for (const char* arguments : {"-o notes.txt -- touch ran", "--delay soon -- touch ran",
                                "-o missing/x.copyscope -- touch ran", "-- no-such-program", "--"})
    EXPECT_EQ(copyscope(std::string("record ") + arguments), 2) << arguments;
  EXPECT_FALSE(std::filesystem::exists(scratch / "ran"));
}

TEST_F(Recorder, AnotherProfilerIsLeftAloneAndNamed) {
  prefix = "CUDA_INJECTION64_PATH=/opt/libToolsInjection64.so";
  EXPECT_EQ(copyscope("record -- printenv CUDA_INJECTION64_PATH"), 0);
  EXPECT_EQ(out, "/opt/libToolsInjection64.so\n");
  EXPECT_THAT(err, HasSubstr("Another profiler"));
}

TEST_F(Recorder, RangesOfEveryFormSurviveAFork) {
  if (std::string_view(COPYSCOPE_SANITIZE) == "thread") GTEST_SKIP() << "TSan allows no thread after a fork";
  EXPECT_THAT(ranges_of(""), ElementsAre("child", "crossing", "outer", "registered"));
  EXPECT_THAT(ranges_of("Outer"), ElementsAre("outer", "registered"));
}

TEST(RecordedOnAGpu, AProgramsSpoolGivesItsKnownWork) {
  const Sweep sweep = open_results({source_file("tests/data/program.spool")}).sweeps.at(0);
  EXPECT_EQ(sweep.source, Source::Recorded);
  EXPECT_THAT(sweep.runs[0].diagnostics, IsEmpty());
  EXPECT_EQ(sweep.runs[0].traffic, (Traffic{4 * mebibyte + 6000, 8000}));
  const Trace trace = unpack_trace(*sweep.runs[0].trace);
  EXPECT_EQ(Explainer(trace).wait_of(EventQuery("download").find_in(trace).at(0)).reason, WaitReason::Event);
  EXPECT_EQ(trace.detail(EventQuery("cudaMemcpy2D").find_in(trace).at(0), Detail::SourcePitch), 1024);
}

TEST(RecordedOnAGpu, ASpoolThatIsCutAnywhereStillOpens) {
  const Scratch scratch;
  const std::string whole = file_text(source_file("tests/data/program.spool"));
  for (std::size_t length = whole.size() / 2; length < whole.size(); length += 97) {
    scratch.write("cut", whole.substr(0, length));
    EXPECT_TRUE(import_recording(scratch.path(), "cut", 1, "").runs.at(0).has_diagnostic("cut-short"))
        << length;
  }
}

TEST(CallSites, AreRankedByTheTimeThatNoKernelHides) {
  TraceBuilder builder;
  const auto call = [&](const char* name, const char* site, Interval time, std::uint32_t correlation) {
    builder.add({.start = time.start, .end = time.end, .place = {.thread = 1}, .name = builder.intern(name)},
                correlation);
    builder.add_site(0, correlation, builder.intern(site));
  };
  const auto work = [&](EventKind kind, Interval time, std::uint32_t correlation) {
    builder.add({.start = time.start,
                 .end = time.end,
                 .bytes = 64,
                 .place = {.device = 0, .stream = correlation},
                 .kind = kind},
                correlation);
  };
  work(EventKind::Kernel, {0, 1000}, 9);
  call("cudaMemcpyAsync", "hidden.cu:1", {0, 10}, 1);
  work(EventKind::Upload, {10, 1010}, 1);
  call("cudaDeviceSynchronize", "main.cu:2", {10, 1015}, 2);
  call("cudaMemcpy", "main.cu:3", {1100, 1400}, 3);
  work(EventKind::Upload, {1200, 1390}, 3);
  builder.add_detail(0, 3, Detail::Repeated, static_cast<std::int64_t>(Repeat::InPlace));
  std::vector<std::tuple<std::string, Nanoseconds, Bytes>> ranked;
  for (const CallSite& site : rank_call_sites(std::move(builder).finish()))
    ranked.emplace_back(site.site, site.lost, site.repeated_bytes);
  EXPECT_THAT(ranked, ElementsAre(std::tuple("main.cu:3", 300, 64), std::tuple("hidden.cu:1", 10, 0),
                                  std::tuple("main.cu:2", 5, 0)));
}

}  // namespace
}  // namespace copyscope
