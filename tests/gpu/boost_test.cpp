// The boost library on the real driver.
#include "tests/support/command.h"

namespace copyscope {
namespace {

class GpuBoost : public Command {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    gpus = "";
  }

  /// Runs one of the test programs under boost, with these variables.
  int boosted(const std::string& variables, const std::string& name, const std::string& arguments) {
    prefix = variables;
    return copyscope("boost -- '" + sibling_program(name).string() + "' " + arguments);
  }

  /// `env` takes the library away again.
  int plain(const std::string& name, const std::string& arguments) {
    prefix = "";
    return copyscope("boost -- env -u LD_PRELOAD '" + sibling_program(name).string() + "' " + arguments);
  }

  /// With this every large copy is staged, whether or not that is faster.
  const std::string always_staging = "COPYSCOPE_BOOST_THREADS=6";
};

TEST_F(GpuBoost, EveryRouteReachesEveryCopy) {
  for (const char* route : {"linked", "dlsym", "global", "proc-address", "runtime"}) {
    for (const char* streams : {" legacy", " per-thread"}) {
      const std::string arguments = std::string(route) + streams + " every-copy";
      EXPECT_EQ(boosted(always_staging, "driver-program", arguments), 0) << arguments << '\n' << err;
      EXPECT_THAT(err, HasSubstr("Staged 12 MiB of pageable uploads and 12 MiB of downloads")) << arguments;
    }
  }
}

TEST_F(GpuBoost, RandomProgramsGiveTheSameBytes) {
  const char* asked = std::getenv("COPYSCOPE_RANDOM_SEED");
  const int first = asked == nullptr ? 1 : std::stoi(asked);
  for (int seed = first; seed < first + 12; ++seed) {
    // The larger buffers are for the library to choose its own way, which it tries on slices.
    const bool is_left_to_itself = seed % 4 >= 2;
    const std::string arguments = std::string(seed % 2 == 0 ? "runtime legacy" : "linked per-thread") +
                                  " random " + std::to_string(seed) + (seed % 3 == 0 ? " 3" : " 1") +
                                  (is_left_to_itself ? " 12" : " 1");
    SCOPED_TRACE(arguments);
    ASSERT_EQ(plain("driver-program", arguments), 0) << err;
    const std::string expected = out;
    ASSERT_EQ(boosted(is_left_to_itself ? "" : always_staging, "driver-program", arguments), 0) << err;
    EXPECT_EQ(out, expected);
    EXPECT_THAT(err, AllOf(HasSubstr("Staged"), HasSubstr("Reused")));
  }
}

// A failure without the library shows where the real driver differs from the stand-in.
TEST_F(GpuBoost, ScenesPassAsTheyDoOnTheStandIn) {
  for (const std::string scene :
       {"per-thread own-stream", "legacy implicit-order", "legacy busy-stream", "legacy free-waits",
        "legacy own-threshold", "legacy reset", "legacy capture"}) {
    EXPECT_EQ(plain("driver-program", "runtime " + scene), 0) << scene << ", without the library\n" << err;
    EXPECT_EQ(boosted(always_staging, "driver-program", "runtime " + scene), 0) << scene << '\n' << err;
  }
}

TEST_F(GpuBoost, ReachesAProgramWithAStaticRuntime) {
  EXPECT_EQ(boosted(always_staging, "planted", "frames"), 0) << err;
  EXPECT_THAT(err, HasSubstr("Staged"));
  EXPECT_EQ(boosted("", "planted", "scratch-each-chunk"), 0) << err;
  EXPECT_THAT(err, HasSubstr("Reused"));
}

TEST_F(GpuBoost, TriesAFixOnTheProgramItself) {
  ASSERT_EQ(copyscope("try --json -- '" + sibling_program("planted").string() + "' frames"), 0) << err;
  const auto json = nlohmann::json::parse(out);
  EXPECT_EQ(json.at("compared_bytes"), 30 * (24 * mebibyte));
  const auto& trial = json.at("trials").front();
  EXPECT_EQ(trial.at("rule"), "pageable-memory");
  EXPECT_EQ(trial.at("results"), "same");
  EXPECT_TRUE(trial.at("after_iteration_ns").is_number())
      << "The library and the recorder count other launches.";
}

}  // namespace
}  // namespace copyscope
