// Real and made traces from outside the project, each with its right answer, and what must hold for any
// trace.
#include "engine/app/report/comparison.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/verdict.h"
#include "engine/app/use_cases/import_trace.h"
#include "engine/prediction/replay/playback.h"
#include "tests/support/advice.h"

namespace copyscope {
namespace {

class Cases : public testing::Test {
 protected:
  void SetUp() override {
    if (shared_file("cases").empty()) GTEST_SKIP() << "COPYSCOPE_SHARED has no cases";
  }

  static Advisor of(const std::string& name, const std::string& range = "") {
    return advisor_of(shared_file("cases/" + name), range);
  }
  static Advisor recorded(const std::string& name) { return of("recordings/" + name + ".copyscope"); }
  static Session studied(const std::string& name, const std::string& range = "") {
    Session session = open_results({shared_file("cases/" + name)});
    study_runs(session, {range});
    return session;
  }
  static const Loop& loop_of(const Advisor& advisor) { return advisor.structure().lead().loops.at(0); }
};

TEST_F(Cases, TheLoopIsFoundAndTheFirstFindingIsTheCause) {
  struct Case {
    const char* name;
    std::size_t iterations;
    const char* rule;
    bool checked;
    bool has_twin;
  };
  for (const Case& each : std::initializer_list<Case>{{"srad-slow", 300, "pageable-memory", true, false},
                                                      {"jacobi-slow", 6072, "blocking-sync", false, false},
                                                      {"fdtd2d-slow", 20'000, "blocking-sync", true, true},
                                                      {"pool-release-slow", 63, "pool-release", true, true},
                                                      {"tensor-list-slow", 158, "blocking-sync", true, true},
                                                      {"classify", 43, "pageable-memory", true, false}}) {
    SCOPED_TRACE(each.name);
    const Advisor advisor = recorded(each.name);
    const Finding& first = advisor.advice().findings.at(0);
    EXPECT_EQ(loop_of(advisor).iterations(), each.iterations);
    EXPECT_EQ(first.rule, each.rule);
    EXPECT_EQ(first.is_checked(), each.checked);
    if (!each.has_twin) continue;
    const std::string name = each.name;
    const double left = 1 - ratio(first.iteration_saving.value(), first.iteration_time);
    EXPECT_NEAR(left / ratio(loop_of(recorded(name.substr(0, name.size() - 4) + "fixed")).time.median,
                             loop_of(advisor).time.median),
                1, 0.2);
  }
  EXPECT_THAT(verdict(studied("recordings/classify.copyscope").run({})),
              testing::MatchesRegex("Each iteration takes 17.9 ms; [45].% of it goes to pageable uploads."));
  EXPECT_THAT(advice_report(recorded("tensor-list-slow").advice()), HasSubstr("torch.tensor(list"));
}

TEST_F(Cases, ACastOnTheCpuIsNamedAndPinningIsNot) {
  const Advisor advisor = of("recordings/cpu-cast-slow.json.gz");
  EXPECT_THAT(rules_in(advisor), ElementsAre("host-conversion"));
  EXPECT_EQ(advisor.advice().findings.at(0).form, Form::CastOnDevice);
}

TEST_F(Cases, WhatAProgramNeedsIsNeverCommandedAway) {
  for (const char* name : {"round-trip-slow", "srad-slow", "jacobi-slow", "pool-release-slow"}) {
    const Advice advice = recorded(name).advice();
    for (const std::vector<Finding>* list : {&advice.findings, &advice.later}) {
      for (const Finding& each : *list)
        EXPECT_FALSE(each.is_checked() && (each.rule == "blocking-sync" || each.rule == "no-overlap"))
            << name;
    }
  }
  for (const char* name : {"made/whole-graphs.sqlite", "made/host-function.json"}) {
    const Advice advice = of(name).advice();
    for (const Finding& each : advice.findings)
      EXPECT_LT(ratio(each.saving, advice.unchanged.time), 0.05) << name;
  }
  EXPECT_THAT(advice_report(of("made/refilled-buffer.json").advice()), HasSubstr("before the host refills"));
}

TEST_F(Cases, AnotherToolsGraphsGetNoWordOfOurRecorder) {
  const Sweep sweep = import_traces({shared_file("cases/made/whole-graphs.sqlite")});
  EXPECT_THAT(sweep.runs.at(0).diagnostics,
              ElementsAre(testing::Field(&Diagnostic::message, HasSubstr("--cuda-graph-trace=node"))));
}

TEST_F(Cases, DownloadsGetAdviceForDownloads) {
  for (const char* name : {"recordings/checkpoint.copyscope", "made/pageable-downloads.json"}) {
    const Advice advice = of(name).advice();
    EXPECT_THAT(words_of(advice, advice.findings.at(0)).change,
                AllOf(HasSubstr("before reading"), Not(HasSubstr("DataLoader"))))
        << name;
  }
  EXPECT_GE(recorded("checkpoint").advice().findings.at(0).pinning.bytes, 3 * gibibyte);
}

TEST_F(Cases, OtherPeoplesTraces) {
  EXPECT_EQ(rules_in(of("public/hta_nccl.json.gz")).at(0), "launch-bound");
  const Finding eager = of("public/b200_eager.json.gz").advice().findings.at(0);
  EXPECT_EQ(eager.rule, "launch-bound");
  EXPECT_THAT(eager.site, HasSubstr(".py:"));
  EXPECT_EQ(rules_in(of("made/virtual-memory.json")).at(0), "allocation-in-loop");
}

TEST_F(Cases, PinningCostsOneWaitARoundMoreThanTheGpuNeeds) {
  const Advisor advisor = of("made/range-without-sync.sqlite", "step");
  const ProcessStructure& lead = advisor.structure().lead();
  Replay replay = advisor.fixed({}, lead, {0, lead.reach.end + 1});
  const Finding& pin = advisor.advice().findings.at(0);
  std::vector<Edit> edits = advisor.edits_of(pin, replay, lead);
  for (Edit& each : edits) std::get<edit::Pin>(each).wait = edit::Pin::Wait::Dropped;
  apply_edits(replay, edits);
  const double with_no_wait = play(replay, Tracer::AsRecorded).time;
  EXPECT_NEAR(with_no_wait, 42'500 * microsecond, 500 * microsecond);

  // After each download the host wakes and makes its next call, whose copy must then start.
  constexpr int rounds = 500;
  const LatencyProfile& latency = replay.profile.latency;
  const double wait = latency.wake + replay.profile.tracing.copy_call + latency.copy_call + latency.start;
  EXPECT_TRUE(pin.is_checked());
  EXPECT_NEAR(pin.predicted.time, with_no_wait + rounds * wait, 500 * microsecond);
}

TEST_F(Cases, TheLateRankIsNamedWithItsCause) {
  EXPECT_THAT(rules_in(of("made/late-rank")), ElementsAre("straggler", "host-starved"));
  EXPECT_THAT(advice_report(of("made/late-rank").advice()),
              AllOf(HasSubstr("Rank 1 holds up"), HasSubstr("Load the data")));
  const Advisor sleeper = of("recordings/two-ranks");
  const Finding& first = sleeper.advice().findings.at(0);
  EXPECT_EQ(first.rule, "straggler");
  EXPECT_EQ(sleeper.advice().job.lead, "Rank 1");
  EXPECT_THAT(first.site, HasSubstr("ranks.py:"));
  EXPECT_NEAR(first.iteration_saving.value(), 29 * millisecond, 2 * millisecond);
  EXPECT_EQ(studied("recordings/two-ranks").run({}).devices.size(), 1);
}

TEST_F(Cases, CommunicationIsNoComputeAndEachNodeHasItsGpu) {
  const Session dlrm = studied("public/dlrm");
  const DeviceTotals& gpu = dlrm.run({}).devices.at(1);
  EXPECT_NEAR(gpu.kernel, 12'300 * microsecond, 100 * microsecond);
  EXPECT_NEAR(gpu.communication, 11'300 * microsecond, 100 * microsecond);
  EXPECT_EQ(job_of(dlrm.run({}))->straggler, 7);
  const Session nodes = studied("made/four-nodes");
  ASSERT_EQ(nodes.run({}).devices.size(), 4);
  for (const DeviceTotals& each : nodes.run({}).devices) EXPECT_NEAR(ratio(each.idle, each.span), 0.5, 0.01);
}

TEST(AnyTrace, NoPredictionIsBelowTheBusiestEngineOrAboveTheTimeWithoutTheFix) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& folder :
       {source_file("tests/data/planted"), shared_file("traces"), shared_file("cases/recordings"),
        shared_file("cases/public"), shared_file("cases/made")}) {
    if (folder.empty()) continue;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::filesystem::path ending = entry.path().extension();
      if (entry.path().filename().string().find("rank") != std::string::npos ||
          entry.path().filename() == "dlrm" || ending == ".copyscope" || ending == ".gz" ||
          ending == ".sqlite" || ending == ".json" || ending == ".nvvp")
        files.push_back(entry.path());
    }
  }
  int predictions = 0;
  for (const std::filesystem::path& file : files) {
    const Advisor advisor = advisor_of(file);
    const Advice& advice = advisor.advice();
    Nanoseconds kernels = 0;
    for (const DeviceTotals& device : device_totals(advisor.structure().trace()))
      kernels = std::max(kernels, device.compute);
    for (const std::vector<Finding>* list : {&advice.findings, &advice.later}) {
      for (const Finding& each : *list) {
        SCOPED_TRACE(file.filename().string() + ' ' + each.key);
        ++predictions;
        // A kernel that no longer faults is itself shorter.
        EXPECT_GE(each.predicted.own_time(), advice.find("page-faults") == nullptr ? kernels : 0);
        EXPECT_LE(each.predicted.time, advice.unchanged.time);
        EXPECT_LE(each.iteration_saving.value_or(0), each.iteration_time);
        EXPECT_TRUE(each.saving_range.start <= each.saving && each.saving <= each.saving_range.end);
        EXPECT_TRUE(each.is_later || each.saving + each.predicted.own_time() == advice.unchanged.own_time());
        EXPECT_TRUE(!each.is_counted() || !advice.together || advice.together->time <= each.predicted.time);
      }
    }
  }
  EXPECT_GT(predictions, 20);
}

}  // namespace
}  // namespace copyscope
