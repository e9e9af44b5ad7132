// The library as a plain LD_PRELOAD, in tests/programs/driver on the stand-in driver. The scenes check their
// own bytes. What the library did is taken from the stand-in's counts, and not only from the library's own
// words.
#include <sched.h>

#include "tests/boost/shell.h"

namespace copyscope {
namespace {

class BoostPreloaded : public BoostShell {
 protected:
  int plain(const std::string& scene) {
    return shell(settings + " \"$BIN/driver-program\" " + way + ' ' + scene);
  }
  int boosted(const std::string& scene) {
    return shell(preload + threads + ' ' + settings + " \"$BIN/driver-program\" " + way + ' ' + scene);
  }

  /// The scene must pass without the library, or its passing with it would show nothing.
  testing::AssertionResult passes(const std::string& scene) {
    if (plain(scene) != 0) return testing::AssertionFailure() << "without the library: " << err;
    if (boosted(scene) != 0) return testing::AssertionFailure() << "with the library: " << err;
    return testing::AssertionSuccess();
  }

  /// What the stand-in counted in the last run.
  std::int64_t count(const std::string& name) const {
    const std::string label = "Stand-in: " + name + ' ';
    const std::size_t place = err.rfind(label);
    return place == std::string::npos ? 0 : std::stoll(err.substr(place + label.size()));
  }

  std::string preload = R"(cp -u "$BIN/libcopyscope-boost.so" .; LD_PRELOAD=./libcopyscope-boost.so )";
  /// With this every large copy is staged, so that no result depends on the clock.
  std::string threads = "COPYSCOPE_BOOST_THREADS=3";
  std::string settings;
  std::string way = "runtime legacy";
};

class BoostRoute : public BoostPreloaded, public testing::WithParamInterface<const char*> {};

TEST_P(BoostRoute, ReachesEveryFix) {
  for (const char* streams : {" legacy", " per-thread"}) {
    way = std::string(GetParam()) + streams;
    SCOPED_TRACE(way);
    ASSERT_TRUE(passes("every-copy"));
    EXPECT_EQ(count("pageable_bytes"), 0);
    EXPECT_EQ(count("registrations"), 0);
    EXPECT_THAT(err, HasSubstr("Staged 12 MiB of pageable uploads and 12 MiB of downloads on 3 threads."));

    ASSERT_TRUE(passes("allocation-loop"));
    EXPECT_EQ(count("device_allocations"), 2);
    EXPECT_EQ(count("pinned_allocations"), 4);
    EXPECT_EQ(count("pool_growths"), 1);
    EXPECT_THAT(err,
                AllOf(HasSubstr("Reused 8 device allocations"), HasSubstr("Reused 16 pinned allocations"),
                      HasSubstr("cudaMemPoolAttrReleaseThreshold")));
  }
}

TEST_P(BoostRoute, KnowsWhichStreamTheNullStreamIs) {
  way = std::string(GetParam()) + " legacy";
  EXPECT_TRUE(passes("implicit-order"));
  EXPECT_EQ(count("pageable_bytes"), 0);
  way = std::string(GetParam()) + " per-thread";
  EXPECT_TRUE(passes("own-stream"));
  EXPECT_EQ(count("pageable_bytes"), 0);
}

INSTANTIATE_TEST_SUITE_P(Each, BoostRoute,
                         testing::Values("linked", "dlsym", "global", "proc-address", "runtime"),
                         [](const auto& route) {
                           std::string name = route.param;
                           std::erase(name, '-');
                           return name;
                         });

TEST_F(BoostPreloaded, RandomProgramsGiveTheSameBytes) {
  const char* asked = std::getenv("COPYSCOPE_RANDOM_SEED");
  const int first = asked == nullptr ? 1 : std::stoi(asked);
  for (int seed = first; seed < first + 12; ++seed) {
    way = seed % 2 == 0 ? "runtime legacy" : "linked per-thread";
    // From five threads on, the calling thread copies no pieces itself.
    threads = "COPYSCOPE_BOOST_THREADS=" + std::to_string(1 + seed % 6);
    const std::string program = "random " + std::to_string(seed) + (seed % 3 == 0 ? " 3 1" : " 1 1");
    SCOPED_TRACE(threads + ' ' + way + ' ' + program);
    const std::string driver = seed % 4 == 1 ? "STAND_IN_NEVER_WAITS=1" : "";
    settings = driver;
    ASSERT_EQ(plain(program), 0) << err;
    const std::string expected = out;
    const std::int64_t pageable_bytes = count("pageable_bytes");
    settings = driver + " STAND_IN_SEED=" + std::to_string(seed);
    ASSERT_EQ(boosted(program), 0) << err;
    EXPECT_EQ(out, expected);
    EXPECT_LT(count("pageable_bytes"), pageable_bytes);
    EXPECT_THAT(err, HasSubstr("Reused"));
  }
}

TEST_F(BoostPreloaded, AnAsynchronousCopyWaitsOnlyWhereTheDriverWould) {
  settings = "STAND_IN_NEVER_WAITS=1";
  EXPECT_TRUE(passes("held-stream"));
  EXPECT_EQ(count("pageable_bytes"), 18 * mebibyte);

  settings = "";
  EXPECT_TRUE(passes("busy-stream"));
  EXPECT_EQ(count("pageable_bytes"), 9 * mebibyte)
      << "The driver gets the first three, which show its habit.";
}

TEST_F(BoostPreloaded, ACopyNeverWaitsForAnotherThreadsCopy) {
  way = "runtime per-thread";
  EXPECT_TRUE(passes("two-threads"));
  EXPECT_EQ(count("pageable_bytes"), 6 * mebibyte);
}

TEST_F(BoostPreloaded, OtherCopiesAndMistakesGoToTheDriver) {
  EXPECT_TRUE(passes("odd-copies"));
  EXPECT_THAT(err, HasSubstr("Changed nothing."));
}

TEST_F(BoostPreloaded, TheDriverTakesOverACopyThatFailsHalfway) {
  // A copy records a mark, and then an event for each of its two or more transfers.
  for (const char* failing : {"1", "3", "9"}) {
    settings = std::string("STAND_IN_FAILING_RECORD=") + failing;
    EXPECT_TRUE(passes("every-copy"));
    EXPECT_THAT(err, HasSubstr("because a call that staging needs failed"));
  }
}

TEST_F(BoostPreloaded, LeftToItselfItTriesBothWaysOnSlicesOfALargeCopy) {
  threads = "";
  ASSERT_EQ(boosted("large-copies"), 0) << err;
  if (err.find("only one core") != std::string::npos) GTEST_SKIP() << "This process has one core";
  // Whichever way is faster here, each gets two slices of the upload.
  EXPECT_GE(count("pageable_bytes"), 32 * mebibyte);
  EXPECT_LE(count("pageable_bytes"), (2 * 131 - 32) * mebibyte);
}

TEST_F(BoostPreloaded, StagesNothingWhereItCannotPay) {
  const auto expect_no_staging = [this](const std::string& scene, const char* reason) {
    EXPECT_EQ(boosted(scene), 0) << err;
    EXPECT_EQ(count("pinned_allocations"), 0);
    EXPECT_THAT(err, AllOf(HasSubstr(reason), HasSubstr("cudaMallocHost")));
  };
  settings = "STAND_IN_INTEGRATED=1";
  expect_no_staging("every-copy", "reads pageable memory directly");
  threads = settings = "";
  expect_no_staging("every-copy",
                    "Left 24 MiB of large pageable copies to the driver, because that is too little");
  settings = "taskset -c " + std::to_string(sched_getcpu());
  expect_no_staging("large-copies", "only one core");
}

TEST_F(BoostPreloaded, AFreeStillWaitsAndMistakesAreStillRefused) {
  EXPECT_TRUE(passes("free-waits"));
  EXPECT_EQ(count("device_allocations"), 2);
}

TEST_F(BoostPreloaded, BlocksThatOthersMayUseAreNotKept) {
  EXPECT_TRUE(passes("shared-blocks"));
  EXPECT_EQ(count("device_frees"), 8);
  EXPECT_TRUE(passes("two-contexts"));
  EXPECT_EQ(count("pinned_frees"), 4);
  EXPECT_EQ(count("pageable_bytes"), 0);
  EXPECT_THAT(err, HasSubstr("several contexts"));
}

TEST_F(BoostPreloaded, AnAddressIsNotTakenForTheBlockThatOnceHadIt) {
  EXPECT_TRUE(passes("unseen-free"));
  EXPECT_EQ(count("device_frees"), 2);
}

TEST_F(BoostPreloaded, HoldsASmallPartOfTheGpuAndNothingOfAFullOne) {
  settings = "STAND_IN_MIB=128";
  EXPECT_TRUE(passes("many-blocks"));
  EXPECT_THAT(err, HasSubstr("Reused 8 device allocations"));
  EXPECT_LE(count("most_device_bytes"), (8 + 1) * mebibyte);
  EXPECT_TRUE(passes("nearly-full"));
  EXPECT_EQ(count("device_frees"), 4);
  EXPECT_EQ(count("pool_growths"), 4);
}

TEST_F(BoostPreloaded, GivesEverythingBackBeforeACallFails) {
  for (const char* call : {"device", "pinned", "managed", "pool", "launch", "capture"}) {
    settings = std::string("STAND_IN_MIB=64 SHORT_OF=") + call;
    EXPECT_TRUE(passes("short-of-memory")) << call;
    EXPECT_THAT(err, HasSubstr("Gave back"));
  }
}

TEST_F(BoostPreloaded, TheProgramsOwnThresholdWins) {
  EXPECT_TRUE(passes("own-threshold"));
  EXPECT_EQ(count("pool_growths"), 1 + 2);
  EXPECT_TRUE(passes("threshold-first"));
  EXPECT_EQ(count("pool_growths"), 2);
}

TEST_F(BoostPreloaded, WhatItHoldsDiesWithTheContext) {
  EXPECT_TRUE(passes("reset"));
  EXPECT_EQ(count("pinned_allocations"), 3) << "Each life of the context gets new slots.";
  EXPECT_THAT(err, HasSubstr("Reused"));
}

TEST_F(BoostPreloaded, EverythingPassesThroughDuringACapture) {
  for (const char* each : {"runtime legacy", "linked per-thread"}) {
    way = each;
    EXPECT_TRUE(passes("capture"));
    EXPECT_EQ(count("pageable_bytes"), (2 * 3 + 18) * mebibyte);
  }
}

TEST_F(BoostPreloaded, ForkedChildrenAndSignalsAreUndisturbed) {
  EXPECT_TRUE(passes("forks"));
  int speakers = 0;
  for (std::size_t at = 0; (at = err.find("Copyscope boost, in driver-program", at)) != std::string::npos;
       ++at)
    ++speakers;
  EXPECT_EQ(speakers, 2) << "The child that is forked after cuInit must not repeat its parent's words.";
  EXPECT_EQ(count("pageable_bytes"), 0);
}

TEST_F(BoostPreloaded, AThreadWithNoContextGetsTheDriversErrors) {
  EXPECT_TRUE(passes("no-context"));
}

TEST_F(BoostPreloaded, DlsymAnswersAsItWouldWithoutUs) {
  way = "none legacy";
  EXPECT_TRUE(passes("lookups"));
  EXPECT_EQ(err, "");
}

TEST_F(BoostPreloaded, AnUnknownVersionOfAFunctionPassesThrough) {
  settings = "STAND_IN_NEWER=cuMemcpyHtoD";
  EXPECT_TRUE(passes("newer-version"));
  EXPECT_EQ(count("pageable_bytes"), 0);
  settings = "STAND_IN_NEWER=cuStreamBeginCapture";
  EXPECT_TRUE(passes("newer-version"));
  EXPECT_EQ(count("pageable_bytes"), 18 * mebibyte);
  EXPECT_THAT(err, HasSubstr("Stood aside"));
}

TEST_F(BoostPreloaded, StandsAsideForAnotherInterposer) {
  preload = R"(cp "$BIN/libcopyscope-boost.so" "$BIN/../stand-ins/libother-interposer.so" .; )"
            "LD_PRELOAD=./libcopyscope-boost.so:./libother-interposer.so ";
  way = "linked legacy";
  ASSERT_EQ(boosted("allocation-loop"), 0) << err;
  EXPECT_EQ(std::ranges::count(out, '\n'), 10);
  EXPECT_THAT(err, HasSubstr("another preloaded library"));
}

TEST_F(BoostPreloaded, FixesCanBeLeftOut) {
  settings = "COPYSCOPE_BOOST_WITHOUT=staging,pool";
  ASSERT_EQ(boosted("every-copy"), 0);
  EXPECT_EQ(count("pageable_bytes"), 24 * mebibyte);
  ASSERT_EQ(boosted("allocation-loop"), 0);
  EXPECT_EQ(count("pool_growths"), 10);
  EXPECT_EQ(count("device_allocations"), 2);
  settings = "COPYSCOPE_BOOST_WITHOUT=reuse";
  ASSERT_EQ(boosted("allocation-loop"), 0);
  EXPECT_EQ(count("device_allocations"), 10);
}

TEST_F(BoostPreloaded, ItsWordsHarmNeitherAFileNorTheExitCode) {
  settings = "STAND_IN_SILENT=1";
  EXPECT_TRUE(passes("reopened-stderr"));
  EXPECT_EQ(text_of("results"), "");
  // Descriptor 4 becomes a pipe that has no reader.
  preload = "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; " + preload;
  EXPECT_EQ(boosted("every-copy 2>&4"), 0);
}

TEST_F(BoostPreloaded, BringsNothingButItsEntryPointsIntoAProgram) {
  shell(R"(nm -D --defined-only "$BIN/libcopyscope-boost.so" | cut -d' ' -f3 | grep -v '^cu[A-Z]')");
  EXPECT_EQ(out, "dlsym\n");
  shell(
      R"(readelf -d "$BIN/libcopyscope-boost.so" | grep NEEDED | grep -vE '\[(libm|libdl|libpthread|ld-linux.*)\.so')");
  EXPECT_THAT(out, testing::MatchesRegex("[^\n]*libc.so.6.\n"));
}

}  // namespace
}  // namespace copyscope
