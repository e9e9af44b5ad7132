#include "tests/support/advice.h"

#include <random>

#include <fmt/core.h>

#include "engine/app/session/planned_buffers.h"
#include "engine/experiment/format/yaml.h"
#include "engine/prediction/advice/step_folding.h"
#include "engine/prediction/replay/playback.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

Advisor advisor_of_steps(const std::string& steps, const DeviceProfile& machine = h200()) {
  return {std::make_shared<const Structure>(
              std::make_shared<const Trace>(simulate(experiment_from(with_buffers(steps)).plan(0), machine))),
          {.profile = h200(), .simulated = true, .is_program = false}};
}

TEST(Findings, CountThePinningOfAnExperimentsWholeBuffers) {
  const Session session = simulated_session(R"(
name: Chunks
buffers:
  in: {memory: pageable, size: 64 MiB}
  out: {memory: pageable, size: 64 MiB}
  gpu: {memory: device, size: 64 MiB}
steps:
  - chunks: 1 MiB
    steps: [{copy: {from: in, to: gpu}}, {kernel: {buffer: gpu, rounds: 1000}}, {copy: {from: gpu, to: out}}]
)");
  const Advisor advisor = advise(session.sweeps.front(), session.run({}), structure_of(session.run({}), {}));
  EXPECT_EQ(advisor.advice().find("pageable-memory")->pinning.bytes, 128 * mebibyte);
}

TEST(Findings, NameEachPlantedProblemAndPredictItsTwin) {
  const std::map<std::string, std::string> problems{{"frames", "pageable-memory"},
                                                    {"records", "small-copies"},
                                                    {"one-stream", "no-overlap"},
                                                    {"whole-array", "no-overlap"},
                                                    {"forgotten-stream", "default-stream"},
                                                    {"sync-each-chunk", "blocking-sync"},
                                                    {"loss-each-step", "blocking-sync"},
                                                    {"scratch-each-chunk", "allocation-in-loop"},
                                                    {"scratch-each-call", "allocation-in-loop"},
                                                    {"lookup-table", "repeated-transfer"},
                                                    {"one-field", "strided-copy"},
                                                    {"managed-grid", "page-faults"},
                                                    {"slow-loader", "host-starved"}};
  std::vector<double> errors;
  for (const auto& [name, rule] : problems) {
    SCOPED_TRACE(name);
    const Advisor slow = advisor_of(planted(name + "-slow"), "work");
    const Advisor twin = advisor_of(planted(name + "-fixed"), "work");
    ASSERT_EQ(rules_in(slow).at(0), rule);
    EXPECT_EQ(rules_in(advisor_of(planted(name + "-slow"))).at(0), rule) << "with its set-up too";
    EXPECT_EQ(twin.advice().find(rule), nullptr);
    EXPECT_NEAR(slow.advice().replay_error, 0, 0.03);
    EXPECT_NEAR(twin.advice().replay_error, 0, 0.03);
    EXPECT_EQ(slow.advice().findings[0].range, "work");
    errors.push_back(
        std::abs(ratio(slow.advice().findings[0].predicted.time, twin.advice().unchanged.time) - 1));

    const Trial trial = trial_of(slow, {rule}, name);
    const Sweep tried = simulated_session(write_experiment(trial.experiment)).sweeps.front();
    EXPECT_THAT(tried.runs.at(1).diagnostics, IsEmpty());
    EXPECT_LT(tried.runs.at(1).time()->median, tried.runs.at(0).time()->median);
    // The imitation's steps are not the program's, so they must answer no question about its data.
    EXPECT_FALSE(PlannedBuffers(tried).plan_of(tried.runs.at(0)));
  }
  std::ranges::sort(errors);
  EXPECT_LT(errors[errors.size() / 2], 0.05);
  EXPECT_LT(errors.back(), 0.25);
}

TEST(Findings, AnExperimentIsNoImitationByItsNameAlone) {
  const Sweep sweep = simulated_session(R"(
name: Imitation learning
buffers: {in: {memory: pinned, size: 1M}, gpu: {memory: device, size: 1M}}
steps: [{copy: {from: in, to: gpu}}]
)")
                          .sweeps.front();
  EXPECT_TRUE(PlannedBuffers(sweep).plan_of(sweep.runs.at(0)));
}

TEST(Findings, PrescribeNothingForHealthyPrograms) {
  for (const std::string name :
       {"pipeline-slow", "solver-slow", "double-buffer-slow", "one-stream-fixed", "sync-each-chunk-fixed"}) {
    for (const char* range : {"work", ""}) {
      const Advice advice = advisor_of(planted(name), range).advice();
      for (const Finding& each : advice.findings) EXPECT_FALSE(each.is_counted()) << name << ' ' << each.rule;
      for (const Finding& each : advice.findings)
        EXPECT_LE(ratio(each.saving, advice.unchanged.time), 0.05) << name;
    }
  }
}

TEST(Findings, OfOtherToolsTraces) {
  if (shared_file("traces").empty()) GTEST_SKIP() << "COPYSCOPE_SHARED has no traces";
  for (const auto& entry : std::filesystem::directory_iterator(shared_file("traces"))) {
    if (entry.path().extension() != ".gz" && entry.path().extension() != ".sqlite") continue;
    EXPECT_NEAR(advisor_of(entry.path()).advice().replay_error, 0, 0.03) << entry.path();
  }
  const Advisor streams = advisor_of(shared_file("traces/nsys_2026_4streams_no_overlap.sqlite"));
  EXPECT_THAT(rules_in(streams), ElementsAre("transfer-bound"));
  EXPECT_THAT(basis_text(streams.advice()), HasSubstr("no profile of this GPU"));
  EXPECT_THAT(advice_notes(streams.advice()).at(0), HasSubstr("Pinning memory took"));
  const Finding starved =
      advisor_of(shared_file("traces/kineto_2021_resnet50_workers0.json.gz")).advice().findings.at(0);
  EXPECT_EQ(starved.rule, "host-starved");
  EXPECT_THAT(starved.range, HasSubstr("DataLoader"));
  EXPECT_EQ(starved.form, Form::LoadAhead);
  const Advisor step =
      advisor_of(shared_file("traces/kineto_2021_resnet50_workers0.json.gz"), "ProfilerStep#7");
  EXPECT_THAT(advice_report(step.advice()), HasSubstr("num_workers"));
}

TEST(Findings, AFixOffTheCriticalPathSavesNothing) {
  const std::string copy = "copy: {from: paged, to: a}";
  EXPECT_THAT(rules_in(advisor_of_steps(copy)), ElementsAre("pageable-memory"));
  EXPECT_THAT(rules_in(advisor_of_steps("kernel: {buffer: b, duration: 50 ms, stream: 1}, " + copy)),
              IsEmpty());
}

TEST(Findings, BlameTheLinkOnlyWhereItIsTheLimit) {
  const std::string up = "copy: {from: in, to: a}";
  EXPECT_THAT(rules_in(advisor_of_steps(up)), ElementsAre("transfer-bound"));
  EXPECT_THAT(rules_in(advisor_of_steps(up + ", copy: {from: b, to: out}")), ElementsAre("no-overlap"));
  const Advice pinning = advisor_of("pinned", "", 2).advice();
  EXPECT_THAT(pinning.findings, IsEmpty());
  EXPECT_THAT(advice_notes(pinning), ElementsAre(HasSubstr("Pinning memory took")));
}

TEST(Findings, SeeSmallCopiesInsideAGraph) {
  EXPECT_THAT(rules_in(advisor_of("small-copies", "", 3)), ElementsAre("small-copies"));
}

TEST(Findings, ASlowLinkIsJudgedByTheProfile) {
  const Advisor slow =
      advisor_of_steps("copy: {from: in, to: a}", derive_profile(load_profile("h200"), {12}));
  ASSERT_THAT(rules_in(slow), ElementsAre("slow-link"));
  EXPECT_NEAR(ratio(slow.advice().findings[0].predicted.time,
                    advisor_of_steps("copy: {from: in, to: a}").advice().unchanged.time),
              1, 0.02);
  EXPECT_THAT(error_of([&] { trial_of(slow, {"slow-link"}, ""); }), HasSubstr("doctor"));
}

TEST(Findings, NeverMoveAnExperimentsBytesFasterThanItsLink) {
  Session session = open_results({"box"});
  int pinned = 0;
  for (const auto& [run, advice] : advise_all(session)) {
    for (const Finding& each : advice.findings) {
      pinned += each.rule == "pageable-memory" ? 1 : 0;
      EXPECT_LT(ratio(run->traffic.upload, each.predicted.time), 1.02 * h200().upload.speed()) << run->name;
    }
  }
  EXPECT_GT(pinned, 0);
}

TEST(Findings, CombineAndTheirPreviewKeepsTheBytes) {
  const Advisor advisor = advisor_of(planted("frames-slow"), "work");
  ASSERT_EQ(advisor.advice().later.at(0).rule, "no-overlap");
  const copyscope::Run pinned = preview({}, advisor, {"pageable-memory"}).runs.at(0);
  const Sweep both = preview({}, advisor, {"No Overlap"});
  EXPECT_EQ(both.runs[0].name, "Predicted: 2 fixes together");
  EXPECT_EQ(both.source, Source::Simulated);
  EXPECT_EQ(both.provenance(), "Simulated from a profile of NVIDIA H200");
  const Advisor unprofiled(structure_of(open_results({planted("frames-slow")}).run({}), {"work"}), {});
  EXPECT_EQ(preview({.device = {.name = "V100"}}, unprofiled, {"pageable-memory"}).provenance(),
            "Simulated for V100");
  EXPECT_EQ(pinned.time()->median, advisor.advice().findings[0].predicted.time);
  EXPECT_EQ(both.runs[0].time()->median, advisor.advice().later[0].predicted.time);
  EXPECT_FALSE(advisor.advice().together) << "a question that is open counts in no total";
  EXPECT_EQ(both.runs[0].traffic, (Traffic{720 * mebibyte, 720 * mebibyte}));
  EXPECT_EQ(pinned.devices.at(0).pageable_copies, 0);
  EXPECT_GT(both.runs[0].devices.at(0).overlap, 0);
  EXPECT_THAT(error_of([&] { advisor.involved({"slow-link"}); }), HasSubstr("not among the findings"));
}

std::string random_steps(std::uint32_t seed) {
  std::mt19937 random(seed);
  std::string steps = "record: e";
  for (auto count = 5 + random() % 40; count > 0; --count) {
    constexpr std::array work{"copy: {from: in, to: a", "copy: {from: a, to: out",
                              "copy: {from: paged, to: a", "copy: {from: in, to: b, blocking: true",
                              "kernel: {buffer: a, rounds: 500"};
    constexpr std::array order{"sync: {for: stream", "record: {event: e", "wait: {event: e"};
    const auto kind = random() % 10;
    if (kind == 0) {
      steps += ", host: 70 us";
    } else if (kind < 3) {
      steps += fmt::format(", {}, stream: {}}}", order.at(random() % order.size()), random() % 3);
    } else {
      steps += fmt::format(", {}, size: {}, stream: {}}}", work.at(random() % work.size()),
                           4 << (random() % 22), random() % 3);
    }
  }
  return steps;
}

RC_GTEST_PROP(Replay, UnchangedItKeepsTheTimeOfAnyPlan, (std::uint32_t seed)) {
  const std::string steps = random_steps(seed);
  RC_LOG() << steps;
  RC_ASSERT(std::abs(advisor_of_steps(steps).advice().replay_error) < 0.03);
}

TEST(Replay, KeepsTheOrderAndTheTimesOfWorkThatMeetsOnTheGpu) {
  const std::map<std::uint32_t, const char*> plans{
      {2683, "a copy waits only briefly for its engine, and another is queued behind it"},
      {2008, "a pageable upload is staged while a download ends"},
      {3961, "a pageable upload is staged, and then waits for its engine"},
      {313, "staging ends soon after the engine comes free"},
      {9826, "a stream with no work of its own waits for an event, and is synchronized"},
      {5294, "kernels run side by side"},
      {26514, "two kernels begin together"},
      {5154, "a kernel waits for room, and then runs beside another"},
      {24909, "small copies in both directions overlap"}};
  for (const auto& [seed, what] : plans)
    EXPECT_NEAR(advisor_of_steps(random_steps(seed)).advice().replay_error, 0, 0.005) << what;
}

RC_GTEST_PROP(Replay, EveryCallOfAnyTraceIsPlayed, (std::uint32_t seed)) {
  const Advisor advisor = advisor_of_trace(random_trace(seed, 60));
  RC_ASSERT(std::isfinite(advisor.advice().replay_error));
  const Structure& structure = advisor.structure();
  const Replay replay = advisor.fixed({}, structure.lead(), {0, structure.trace().length() + 1});
  const Playback played = play(replay, Tracer::AsRecorded);
  for (std::size_t i = 0; i < replay.calls.size(); ++i)
    RC_ASSERT(played.calls[i].end > 0 || replay.calls[i].time.start == 0);
}

void unfold(const std::vector<Step>& steps, std::vector<Step>& flat) {
  for (const Step& step : steps) {
    if (step.kind != StepKind::Repeat) flat.push_back(step);
    for (int round = 0; step.kind == StepKind::Repeat && round < std::stoi(step.fields.text("times"));
         ++round)
      unfold(step.steps, flat);
  }
}

RC_GTEST_PROP(StepFolding, UnfoldsToTheSameSteps, (const std::vector<bool>& choices)) {
  std::vector<TimedStep> timed;
  std::vector<Step> steps;
  timed.reserve(choices.size());
  for (const bool choice : choices)
    timed.push_back({steps.emplace_back(Step{choice ? StepKind::Sync : StepKind::Memset})});
  std::vector<Step> flat;
  unfold(fold_steps(timed), flat);
  RC_ASSERT(flat == steps);
}

}  // namespace
}  // namespace copyscope
