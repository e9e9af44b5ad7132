// The boost library on the real driver.
#include <future>

#include <fmt/core.h>

#include "tests/support/command.h"

namespace copyscope {
namespace {

class GpuBoost : public Command {
 protected:
  struct Outcome {
    int code = 0;
    std::string out;
    std::string err;
  };

  void SetUp() override {
    SKIP_WITHOUT_GPU();
    gpus = "";
  }

  /// CUDA takes a second to start, so a test's programs run side by side.
  std::future<Outcome> start(const std::string& launcher, const std::string& name,
                             const std::string& arguments) {
    const std::string files = scratch / std::to_string(started_++);
    const std::string program = name == "python3" ? name : sibling_program(name).string();
    const std::string command =
        fmt::format("{0} '{1}' {2} >'{3}.out' 2>'{3}.err'", launcher, program, arguments, files);
    return std::async(std::launch::async, [=] {
      const int code = std::system(command.c_str());
      return Outcome{code, file_text(files + ".out"), file_text(files + ".err")};
    });
  }

  const std::string plain;
  const std::string boosted = "'" + sibling_program("copyscope").string() + "' boost --";
  /// With this every large copy is staged, whether or not that is faster.
  const std::string always_staging = "COPYSCOPE_BOOST_THREADS=6 " + boosted;

 private:
  int started_ = 0;
};

TEST_F(GpuBoost, EveryRouteReachesEveryCopy) {
  std::map<std::string, std::future<Outcome>> runs;
  for (const char* route : {"linked", "dlsym", "global", "proc-address", "runtime"}) {
    for (const char* streams : {" legacy", " per-thread"}) {
      const std::string arguments = std::string(route) + streams + " every-copy";
      runs[arguments] = start(always_staging, "driver-program", arguments);
    }
  }
  for (auto& [arguments, run] : runs) {
    const Outcome outcome = run.get();
    EXPECT_EQ(outcome.code, 0) << arguments << '\n' << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("Staged 12 MiB of pageable uploads and 12 MiB of downloads"))
        << arguments;
  }
}

TEST_F(GpuBoost, RandomProgramsGiveTheSameBytes) {
  const char* asked = std::getenv("COPYSCOPE_RANDOM_SEED");
  const int first = asked == nullptr ? 1 : std::stoi(asked);
  std::map<std::string, std::array<std::future<Outcome>, 2>> runs;
  for (int seed = first; seed < first + 6; ++seed) {
    // The larger buffers are for the library to choose its own way, which it tries on slices.
    const bool is_left_to_itself = seed % 4 >= 2;
    const std::string arguments = std::string(seed % 2 == 0 ? "runtime legacy" : "linked per-thread") +
                                  " random " + std::to_string(seed) + (seed % 3 == 0 ? " 3" : " 1") +
                                  (is_left_to_itself ? " 12" : " 1");
    runs[arguments] = {start(plain, "driver-program", arguments),
                       start(is_left_to_itself ? boosted : always_staging, "driver-program", arguments)};
  }
  for (auto& [arguments, pair] : runs) {
    SCOPED_TRACE(arguments);
    const Outcome without = pair[0].get();
    const Outcome with = pair[1].get();
    EXPECT_EQ(without.code, 0) << without.err;
    EXPECT_EQ(with.code, 0) << with.err;
    EXPECT_EQ(with.out, without.out);
    EXPECT_THAT(with.err, AllOf(HasSubstr("Staged"), HasSubstr("Reused")));
  }
}

// A failure without the library shows where the real driver differs from the stand-in.
TEST_F(GpuBoost, ScenesPassAsTheyDoOnTheStandIn) {
  std::map<std::string, std::future<Outcome>> runs;
  for (const std::string scene :
       {"per-thread own-stream", "legacy implicit-order", "legacy busy-stream", "legacy free-waits",
        "legacy own-threshold", "legacy reset", "legacy capture"}) {
    runs[scene + ", without the library"] = start(plain, "driver-program", "runtime " + scene);
    runs[scene] = start(always_staging, "driver-program", "runtime " + scene);
  }
  for (auto& [scene, run] : runs) {
    const Outcome outcome = run.get();
    EXPECT_EQ(outcome.code, 0) << scene << '\n' << outcome.err;
  }
}

TEST_F(GpuBoost, ReachesAProgramWithAStaticRuntime) {
  auto frames = start(always_staging, "planted", "frames");
  auto scratch_blocks = start(boosted, "planted", "scratch-each-chunk");
  EXPECT_THAT(frames.get(), testing::FieldsAre(0, testing::_, HasSubstr("Staged")));
  EXPECT_THAT(scratch_blocks.get(), testing::FieldsAre(0, testing::_, HasSubstr("Reused")));
}

TEST_F(GpuBoost, PythonsLibrariesGiveTheSameBytes) {
  const std::string has_them =
      "import importlib.util as u; assert all(map(u.find_spec, ['torch', 'cupy', 'jax']))";
  if (start(plain, "python3", "-c \"" + has_them + '"').get().code != 0)
    GTEST_SKIP() << "It needs PyTorch, CuPy and JAX";
  std::map<std::string, std::array<std::future<Outcome>, 2>> runs;
  for (const char* name : {"pytorch", "nccl", "cupy", "jax"}) {
    const std::string arguments =
        fmt::format("'{}' {}", source_file("tests/programs/libraries.py").string(), name);
    runs[name] = {start(plain, "python3", arguments), start(always_staging, "python3", arguments)};
  }
  for (auto& [name, pair] : runs) {
    SCOPED_TRACE(name);
    const Outcome without = pair[0].get();
    const Outcome with = pair[1].get();
    EXPECT_EQ(without.code, 0) << without.err;
    EXPECT_EQ(with.code, 0) << with.err;
    EXPECT_EQ(with.out, without.out);
    // JAX stages its copies itself.
    if (name != "jax") {
      EXPECT_THAT(with.err, HasSubstr("Staged"));
    }
  }
}

TEST_F(GpuBoost, EveryWayOfOurOwnWorkerStillMovesTheRightBytes) {
  const std::string ways = source_file("tests/data/ways.yaml");
  const Outcome outcome = start(always_staging, "copyscope", "run '" + ways + "' --device 0 --json").get();
  ASSERT_EQ(outcome.code, 0) << outcome.err;
  out = outcome.out;
  for (const auto& run : runs()) EXPECT_NE(run.at("verified"), false) << run.at("name");
  EXPECT_EQ(runs().front().at("verified"), true);
}

TEST_F(GpuBoost, TriesAFixOnTheProgramItself) {
  ASSERT_EQ(copyscope("try --json -o both.copyscope -- '" + sibling_program("planted").string() + "' frames"),
            0)
      << err;
  const auto json = nlohmann::json::parse(out);
  EXPECT_EQ(json.at("compared_bytes"), 30 * (24 * mebibyte));
  const auto& trial = json.at("trials").front();
  EXPECT_EQ(trial.at("rule"), "pageable-memory");
  EXPECT_EQ(trial.at("results"), "same");
  EXPECT_TRUE(trial.at("after_iteration_ns").is_number())
      << "The library and the recorder count other launches.";
  ASSERT_EQ(copyscope("report both.copyscope --json"), 0) << err;
  EXPECT_EQ(runs().size(), 2);
}

}  // namespace
}  // namespace copyscope
