// `copyscope try -- PROGRAM`: what it plans from real recordings, how it takes turns, and what the library
// reports.
#include <nlohmann/json.hpp>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/trial_turns.h"
#include "tests/boost/shell.h"

namespace copyscope {
namespace {

std::filesystem::path test_data(const std::string& name) {
  const char* source = std::getenv("COPYSCOPE_SOURCE");
  return std::filesystem::path(source == nullptr ? COPYSCOPE_SOURCE : source) / "tests/data" / name;
}

TrialPlan plan_for(const std::string& planted, const std::vector<std::string>& named = {}) {
  const Session session = load_session(test_data("planted/" + planted + ".copyscope"));
  return plan_trials(advise(session.sweeps.front(), session.run({}), structure_of(session.run({}))), named);
}

TEST(TryPlan, HasARowForEachFixThatCanBeAppliedAndMarksTheIterations) {
  const TrialPlan plan = plan_for("frames-slow");
  ASSERT_EQ(plan.trials.size(), 2);
  EXPECT_EQ(plan.trials[0].rule, "pageable-memory");
  EXPECT_EQ(plan.trials[1].rule, "all");
  EXPECT_THAT(plan.trials[1].setting.fixes, testing::ElementsAre("staging"));
  EXPECT_GT(plan.trials[0].saving.value(), 20 * plan.trials[0].iteration_saving.value());
  EXPECT_THAT(plan.not_applicable, testing::Contains("no-overlap"));
  // The program launches one kernel before its loop, and one in each of 30 iterations.
  EXPECT_EQ(plan.launches, 31);
  ASSERT_EQ(plan.launches_before_iterations.size(), 30);
  EXPECT_EQ(plan.launches_before_iterations.back(), 30);
}

TEST(TryPlan, PredictsForStagingOnlyItsShareOfWhatPinningGains) {
  const Session session = load_session(test_data("planted/frames-slow.copyscope"));
  const Advisor advisor = advise(session.sweeps.front(), session.run({}), structure_of(session.run({})));
  const Finding& pinning = *advisor.advice().find("pageable-memory");
  const PlannedTrial staging = plan_trials(advisor, {}).trials.front();
  EXPECT_THAT(ratio(staging.saving.value(), pinning.saving), AllOf(testing::Gt(0.5), testing::Lt(0.9)));
  EXPECT_LT(staging.iteration_saving.value(), pinning.iteration_saving.value());
}

// `try` measured these on an H200, on another day than that of the recordings.
TEST(TryPlan, PredictsAboutWhatWasMeasured) {
  const auto predicted = [](const TrialPlan& plan) {
    return static_cast<double>(plan.recorded_time.value() - plan.trials.back().saving.value()) / millisecond;
  };
  EXPECT_NEAR(predicted(plan_for("frames-slow")), 86.3, 20);
  EXPECT_NEAR(predicted(plan_for("scratch-each-call-slow", {"allocation-in-loop"})), 41.2, 10);
}

TEST(TryPlan, DropsAWaitOnlyIfThatIsCheckedAndNamed) {
  const PlannedTrial unnamed = plan_for("scratch-each-call-slow").trials.back();
  EXPECT_FALSE(unnamed.setting.drops_wait_of_free);
  EXPECT_FALSE(unnamed.saving) << "The only prediction is for dropping the wait.";
  const PlannedTrial named = plan_for("scratch-each-call-slow", {"allocation-in-loop"}).trials.back();
  EXPECT_TRUE(named.setting.drops_wait_of_free);
  EXPECT_TRUE(named.saving);

  EXPECT_FALSE(
      plan_for("scratch-each-chunk-slow", {"allocation-in-loop"}).trials.back().setting.drops_wait_of_free);
  EXPECT_THAT([] { plan_for("scratch-each-chunk-slow", {"reuse-memory-without-wait@loop1"}); },
              testing::ThrowsMessage<Error>(HasSubstr("a wait that the program may need")));
}

TEST(TryPlan, RefusesWhatItCannotApplyAndFallsBackOnBoost) {
  EXPECT_THAT([] { plan_for("frames-slow", {"no-overlap"}); },
              testing::ThrowsMessage<Error>(HasSubstr("needs a change to the source")));
  EXPECT_THROW(plan_for("frames-slow", {"pool-release"}), Error);
  const TrialPlan healthy = plan_for("pipeline-slow");
  ASSERT_EQ(healthy.trials.size(), 1);
  EXPECT_EQ(healthy.trials[0].setting, safe_boost_setting());
  EXPECT_FALSE(healthy.trials[0].saving);
}

/// The runs here are made up.
class TryTurns : public testing::Test {
 protected:
  ProgramTrials run(const std::function<void(TrialRun&, const BoostSetting&)>& change) {
    runs = 0;
    return run_trials(plan, [&](const BoostSetting& setting, TrialPurpose purpose) {
      ++runs;
      TrialRun made{.time = (100 - 30 * std::ssize(setting.fixes)) * millisecond, .download_hash = 7};
      if (purpose == TrialPurpose::Hashing) made.time = 9 * second;
      change(made, setting);
      return made;
    });
  }

  TrialPlan plan{.trials = {{"pageable-memory", {{"staging"}}, 25 * millisecond},
                            {"pool-release", {{"pool"}}},
                            {"all", {{"staging", "pool"}}}}};
  std::size_t runs = 0;
};

TEST_F(TryTurns, StopsWhenTheDifferenceIsClearAndNeverLaterThanItSaid) {
  const ProgramTrials tried = run([](TrialRun&, const BoostSetting&) {});
  EXPECT_EQ(runs, run_counts(plan).fewest);
  EXPECT_EQ(tried.before.whole.high, 100 * millisecond);
  EXPECT_EQ(tried.trials[0].predicted, 75 * millisecond);
  EXPECT_EQ(tried.trials[2].after.whole.median, 40 * millisecond);
  EXPECT_THAT(program_trials_text(tried),
              AllOf(HasSubstr("2.50 times as fast"), HasSubstr("no download that can be checked")));

  const ProgramTrials equal = run([](TrialRun& made, const BoostSetting&) { made.time = second; });
  EXPECT_EQ(runs, run_counts(plan).most);
  EXPECT_LE(runs, most_runs_of_any_plan());
  EXPECT_THAT(program_trials_text(equal), HasSubstr("work is about as fast"));
}

TEST_F(TryTurns, GivesTheResultsSoFarAfterEachTurn) {
  std::vector<std::int64_t> samples;
  run_trials(
      plan,
      [](const BoostSetting& setting, TrialPurpose) {
        return TrialRun{.time = setting.fixes.empty() ? 9000 : 3000};
      },
      [&](const ProgramTrials& so_far) { samples.push_back(so_far.trials.back().after.whole.samples); });
  EXPECT_THAT(samples, testing::ElementsAre(1, 2, 3, 4, 5));
}

TEST_F(TryTurns, TakesASavingFromTheRecordedRunUnlessThatWasUnlikeTheOthers) {
  plan.recorded_time = 110 * millisecond;
  EXPECT_EQ(run([](TrialRun&, const BoostSetting&) {}).trials[0].predicted, 85 * millisecond);
  plan.recorded_time = second;
  EXPECT_EQ(run([](TrialRun&, const BoostSetting&) {}).trials[0].predicted, 75 * millisecond);
}

TEST_F(TryTurns, BlamesAFixOnlyIfTheProgramAgreesWithItself) {
  const auto results_of = [](const ProgramTrials& tried) {
    std::string words;
    const auto json = nlohmann::json::parse(program_trials_json(tried));
    for (const auto& trial : json.at("trials")) words += trial.at("results").get<std::string>() + ' ';
    return words;
  };
  EXPECT_EQ(results_of(run([](TrialRun& made, const BoostSetting& setting) {
              made.download_hash += setting.fixes.count("pool");
            })),
            "same different different ");
  EXPECT_EQ(results_of(run([&](TrialRun& made, const BoostSetting& setting) {
              made.exit_code = runs > 10 && setting.fixes.contains("staging") ? 139 : 0;
            })),
            "different same different ");
  EXPECT_EQ(results_of(run([&](TrialRun& made, const BoostSetting&) { made.download_hash = runs; })),
            "unstable unstable unstable ");
}

class TryOnStandIn : public BoostShell {
 protected:
  void SetUp() override {
    if (!TESTS_HAVE_CUDA) GTEST_SKIP() << "Built without CUDA";
    setenv("SPOOL", test_data("program.spool").c_str(), 1);
  }

  TrialRun once(const std::string& scene, const BoostSetting& setting, const std::string& variable = "A=1") {
    const std::string programs = sibling_program("copyscope").parent_path();
    return run_for_trial(
        {{"env", "LD_LIBRARY_PATH=" + programs + "/../stand-ins/driver", "COPYSCOPE_BOOST_THREADS=2",
          variable, programs + "/driver-program", "runtime", "legacy", scene}},
        plan, setting, TrialPurpose::Hashing, {});
  }

  /// The program leaves what a real one left when it is recorded, and runs these commands otherwise.
  int try_script(const std::string& options, const std::string& commands) {
    return shell(R"(echo 'echo $FAR${COPYSCOPE_RECORD_FOLDER:+r}${COPYSCOPE_BOOST_TRIAL:+b} >>runs; )"
                 R"([ -z "$COPYSCOPE_RECORD_FOLDER" ] || exec cp "$SPOOL" "$COPYSCOPE_RECORD_FOLDER"; )" +
                 commands + R"(' >program; "$BIN/copyscope" try )" + options + " -- sh program");
  }

  TrialPlan plan{.launches_before_iterations = {1, 2, 3, 4, 5}, .launches = 6};
};

TEST_F(TryOnStandIn, TheHashCoversEveryKindOfDownloadAndNothingElse) {
  const TrialRun plain = once("every-copy", {});
  EXPECT_EQ(plain.downloaded_bytes, 12 * mebibyte);
  EXPECT_EQ(once("every-copy", safe_boost_setting()).download_hash, plain.download_hash);

  const TrialRun pinned = once("scratch-loop", {});
  EXPECT_EQ(pinned.downloaded_bytes, 6 * mebibyte);
  EXPECT_EQ(once("scratch-loop", safe_boost_setting(), "STAND_IN_SEED=5").download_hash,
            pinned.download_hash);
  EXPECT_NE(once("scratch-loop", {}, "FIRST_VALUE=2").download_hash, pinned.download_hash);
  EXPECT_EQ(once("capture", safe_boost_setting()).exit_code, 0);
}

TEST_F(TryOnStandIn, DroppingAWaitThatIsNeededShowsInTheHash) {
  const std::uint64_t right = once("scratch-loop", {}).download_hash;
  // It is a race, which the stand-in's dice decide.
  int wrong = 0;
  for (int seed = 0; seed < 12; ++seed) {
    const std::string dice = "STAND_IN_SEED=" + std::to_string(seed);
    EXPECT_EQ(once("scratch-loop", {{"reuse"}, false}, dice).download_hash, right);
    wrong += once("scratch-loop", {{"reuse"}, true}, dice).download_hash != right ? 1 : 0;
  }
  EXPECT_GT(wrong, 0);
}

TEST_F(TryOnStandIn, IterationsAreTimedOnlyWhereTheHostKeepsInStepAndTheLaunchesMatch) {
  const TrialRun run = once("scratch-loop", {{"reuse"}});
  EXPECT_GT(run.iteration.value(), 0);
  EXPECT_LT(run.iteration.value(), run.time.value());
  EXPECT_FALSE(once("scratch-loop", {{"reuse"}, true}).iteration);
  plan.launches = 7;
  EXPECT_FALSE(once("scratch-loop", {}).iteration);
}

TEST_F(TryOnStandIn, RecordsAndThenRunsAsOftenAsItSays) {
  ASSERT_EQ(try_script("--json", R"(echo noise; cat; "$BIN/driver-program" runtime legacy scratch-loop)"), 0)
      << err;
  EXPECT_THAT(err, AllOf(testing::StartsWith("Copyscope will run"), HasSubstr("13 to 33 times")));
  const auto json = nlohmann::json::parse(out);
  EXPECT_EQ(std::ranges::count(text_of("runs"), '\n'), 1 + 3 + 2 * json.at("samples").get<int>());
  ASSERT_EQ(json.at("trials").size(), 2);
  EXPECT_EQ(json["trials"][0].at("rule"), "pageable-memory");
  const auto& all = json["trials"][1];
  EXPECT_EQ(all.at("rule"), "all");
  EXPECT_EQ(all.at("results"), "same");
  EXPECT_GT(all.at("after_ns"), 0);
  EXPECT_GT(all.at("predicted_ns"), 0);
}

TEST_F(TryOnStandIn, SavesBeforeAndAfterAsOneSessionHereOrThroughALauncher) {
  for (const std::string via : {"", " --via 'env FAR=1' --in \"$PWD\""}) {
    SCOPED_TRACE(via);
    shell("rm -f runs both.copyscope");
    ASSERT_EQ(
        try_script("--json -o both.copyscope" + via, R"("$BIN/driver-program" runtime legacy scratch-loop)"),
        0)
        << err;
    EXPECT_THAT(err, HasSubstr("14 to 34 times"));
    const auto json = nlohmann::json::parse(out);
    EXPECT_EQ(json.at("compared_bytes"), 6 * mebibyte);
    EXPECT_EQ(json["trials"][1].at("results"), "same");
    // Each run notes whether it was far away, whether it was recorded, and whether it had the library.
    EXPECT_THAT(text_of("runs"), AllOf(testing::StartsWith(via.empty() ? "r\nb\n" : "1r\n1b\n"),
                                       testing::EndsWith(via.empty() ? "\nrb\n" : "\n1rb\n")));

    const Session session = load_session(scratch.path() / "both.copyscope");
    const copyscope::Run& before = session.run(session.first_to_show().value());
    const copyscope::Run& after = session.run(session.saved_run("compare").value());
    EXPECT_EQ(before.name, "sh program, before");
    EXPECT_EQ(after.name, "sh program, after");
    EXPECT_THAT(sentence_of_trial(before, after), testing::EndsWith("with the same results."));
  }
  EXPECT_EQ(try_script("-o program", "true"), 2) << "An input is never replaced.";
}

TEST_F(TryOnStandIn, FailsIfAFixChangesTheResults) {
  EXPECT_EQ(
      try_script(
          "", R"(FIRST_VALUE=${#COPYSCOPE_BOOST_WITHOUT} "$BIN/driver-program" dlsym legacy scratch-loop)"),
      1);
  EXPECT_THAT(out, AllOf(HasSubstr("Do not use"), HasSubstr("different\n")));
}

TEST_F(TryOnStandIn, SaysWhyItCannotGoOn) {
  EXPECT_EQ(shell(R"("$BIN/copyscope" try -- sh -c 'echo no such input >&2; exit 4')"), 1);
  EXPECT_THAT(err, AllOf(HasSubstr("exited with code 4"), HasSubstr("no such input")));
  EXPECT_EQ(shell(R"("$BIN/copyscope" try -- true)"), 1);
  EXPECT_THAT(err, HasSubstr("Nothing was tried"));
  EXPECT_EQ(try_script("", "true"), 1);
  EXPECT_THAT(err, HasSubstr("saw none of the program's CUDA calls"));
}

TEST_F(TryOnStandIn, ASignalEndsTheProgramToo) {
  EXPECT_EQ(try_script("", "echo $$ >process; kill -TERM $PPID; exec sleep 100"), 1);
  EXPECT_THAT(err, testing::EndsWith("Stopped.\n"));
  EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(std::stoi(text_of("process")))));
}

class CliTry : public BoostShell {};

TEST_F(CliTry, RefusesAMixOfFilesAndProgramsBeforeItRunsAnything) {
  for (const std::string arguments : {"", "--", "overlap -- touch ran", "--in . overlap",
                                      "--device 0 -- touch ran", "--range work -- touch ran"}) {
    EXPECT_EQ(shell(R"("$BIN/copyscope" try )" + arguments), 2) << arguments;
    EXPECT_THAT(err, HasSubstr("a program")) << arguments;
  }
  EXPECT_EQ(shell(R"(cp "$BIN/copyscope" alone && ./alone try -- touch ran)"), 3);
  EXPECT_FALSE(std::filesystem::exists(scratch.path() / "ran"));
}

}  // namespace
}  // namespace copyscope
