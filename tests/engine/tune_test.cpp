#include "engine/app/use_cases/tune.h"

#include "engine/app/use_cases/profile_cache.h"
#include "engine/app/use_cases/simulated_runner.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

TEST(Tuning, EndsNearTheBestPointOfAMachineThatTheProfileMisjudges) {
  const CheckedExperiment experiment = experiment_from(file_text(source_file("tests/bench/tuning.yaml")));
  SimulatedRunner machine(load_profile("h100"));
  double predicted = 0;
  const Sweep tuned = tune(experiment, machine, load_profile("h200"),
                           {.on_predicting = [&](double done) { predicted = done; }}, {});
  EXPECT_GT(predicted, 0.99);
  const Sweep full = run_sweep(experiment, machine, {}, {});
  EXPECT_EQ(tuned.runs.size(), 10);
  EXPECT_LT(ratio(tuned.runs[*tuned.fastest()].time()->median, full.runs[*full.fastest()].time()->median),
            1.03);
  EXPECT_THAT(tuning_summary(tuned, experiment.runs.size()), HasSubstr("The best of 120 points is chunk"));
}

TEST(Tuning, RefusesAnExperimentWithNothingToRank) {
  const CheckedExperiment experiment =
      experiment_from(with_buffers("{variant: {name: only, role: reference}, steps: [memset: a]}"));
  SimulatedRunner machine(load_profile("h200"));
  EXPECT_THAT(error_of([&] { tune(experiment, machine, {}, {}, {}); }), HasSubstr("nothing to tune"));
}

TEST(DerivedProfile, HasItsLinkAndSaysSo) {
  const DeviceProfile derived = derive_profile(load_profile("h200"), {25, 1});
  EXPECT_NEAR(derived.upload.speed(), 25, 0.05);
  EXPECT_EQ(derived.kernel, load_profile("h200").kernel);
  EXPECT_EQ(SimulatedRunner(read_profile(write_profile(derived), "")).blank_sweep().provenance(),
            "Simulated from a profile of NVIDIA H200 (derived: a link of 25.0 GB/s and 1 copy engine)");
  EXPECT_THAT(error_of([&] { derive_profile(derived, {0}); }), HasSubstr("from 0.1"));
}

TEST(ProfileCache, KeepsOneForEachKindOfGpuAndGoesBeforeTheBundled) {
  const Scratch scratch;
  setenv("XDG_CACHE_HOME", scratch.path().c_str(), 1);
  DeviceProfile own = load_profile("h200");
  EXPECT_EQ(profile_of(own.device.name), own);
  own.latency.wake += 1;
  cache_profile(own);
  EXPECT_EQ(profile_of(own.device.name), own);
  EXPECT_EQ(profile_of("../Another GPU"), std::nullopt);
  replace_file(cached_profile_path(own.device.name), text_filler("{"));
  EXPECT_EQ(profile_of(own.device.name), load_profile("h200"));
}

}  // namespace
}  // namespace copyscope
