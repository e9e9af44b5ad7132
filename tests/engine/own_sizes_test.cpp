// What lets people enter their own sizes: formulas, buffers that size themselves, and runs that are
// extrapolated.
#include <random>

#include <fmt/core.h>

#include "engine/app/report/metrics.h"
#include "engine/app/use_cases/run_sweep.h"
#include "engine/app/use_cases/simulated_runner.h"
#include "engine/experiment/format/arithmetic.h"
#include "engine/experiment/format/edits.h"
#include "engine/experiment/format/typed_values.h"
#include "engine/experiment/format/yaml.h"
#include "engine/prediction/model/simulator.h"
#include "tests/support/command.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

std::string worked_out(std::string_view formula) {
  const Point point{{"n", Quantity{Dimension::Count, 90}},
                    {"grid", Quantity{Dimension::Size, 4'000'000'000}},
                    {"half-size", Quantity{Dimension::Size, 512}},
                    {"pause", Quantity{Dimension::Duration, millisecond}},
                    {.name = "memory", .word = "pinned"}};
  try {
    return work_out(formula, point);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Formulas, KeepTheirUnitsAndRoundDown) {
  for (const auto& [formula, result] : std::initializer_list<std::pair<const char*, const char*>>{
           {"$n * $N * 8 B", "64800 B"},
           {"$grid / 3 kB", "1333333"},
           {"ceil($grid / 3kB)", "1333334"},
           {"$n-1", "89"},
           {"2 * ($half-size + 512)", "2 KiB"},
           {"${n}*0.7", "63"},
           {"$n / 7 * 7", "90"},
           {"MAX($half-size, 1 MiB, 7)", "1 MiB"},
           {"$pause / 4 + 1 us", "251 µs"},
           {"$n x $n + 10 x 3", "90x100x3"},
           {"$n×$n", "90x90"},
           {"$half-size, 2 * $half-size", "512 B, 1 KiB"}})
    EXPECT_EQ(worked_out(formula), result) << formula;
}

TEST(Formulas, NeedNoParameter) {
  const Plan plan = experiment_from(R"(
name: Sizes as in C
parameters: {size: (1 + 1) * 32 MiB, note: (read/write)}
buffers: {in: {memory: pinned, size: 64 * 1024 * 1024}, gpu: {memory: device, size: $size}}
steps: [{copy: {from: in, to: gpu}}]
)")
                        .plan(0);
  for (const int buffer : {0, 1}) EXPECT_EQ(plan.buffers.at(buffer).size, 64 * mebibyte);
}

TEST(Formulas, SayWhatIsWrong) {
  for (const auto& [formula, message] :
       std::initializer_list<std::pair<const char*, const char*>>{{"$n / ($n - 90)", "divides by 0"},
                                                                  {"$n - 91", "less than 0"},
                                                                  {"$grid * $grid", "beyond every limit"},
                                                                  {"$half-size * 1 KiB", "neither a count"},
                                                                  {"$pause + 5", "only another time"},
                                                                  {"$gird * 2", "Did you mean 'grid'"},
                                                                  {"$memory * 2", "not a number"},
                                                                  {"($n", "not closed"},
                                                                  {"$n * n", "needs a $"},
                                                                  {"$n *", "It ends where"},
                                                                  {"$n 5", "not expected"}})
    EXPECT_THAT(worked_out(formula), HasSubstr(message)) << formula;
}

RC_GTEST_PROP(Formulas, AgreeWithWholeNumberArithmetic, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  const std::function<std::pair<std::string, std::int64_t>(int)> make =
      [&](int depth) -> std::pair<std::string, std::int64_t> {
    const auto number = static_cast<std::int64_t>(random() % 50);
    if (depth == 0)
      return number < 10 ? std::pair<std::string, std::int64_t>("$n", 90)
                         : std::pair(std::to_string(number), number);
    const auto [a, first] = make(depth - 1);
    const auto [b, other] = make(static_cast<int>(random() % depth));
    if (number < 15) return {fmt::format("({} + {})", a, b), first + other};
    if (number < 25) return {fmt::format("{}*{}", a, b), first * other};
    if (number < 40) return {fmt::format("floor({} / ({} + 1))", a, b), first / (other + 1)};
    return {fmt::format("(max({0}, {1})-min({0},{1}))", a, b), std::abs(first - other)};
  };
  const auto [formula, value] = make(3);
  RC_ASSERT(worked_out(formula) == std::to_string(value));
}

constexpr const char* matrices = R"(
parameters:
  n: [64, 128]
  side: $n - 4
buffers:
  input: {memory: pinned, size: $n * $n * 8}
  work: {memory: device}
  output: {memory: pinned}
  box: {memory: device}
  ring: {memory: device}
  bounce: {memory: pinned}
  source: {memory: pageable}
steps:
  - copy: {from: work, to: output}
  - copy: {from: input, to: work}
  - copy: {from: input, to: box, array: $n x $n, box: $side x $side, element: 8}
  - chunks: {size: 4 KiB, slots: 3, halo: $n}
    steps:
      - copy: {from: input, to: ring}
      - host: {from: input, to: bounce, slice: from}
  - copy: {from: source, to: box}
)";

TEST(SelfSizing, EachBufferIsAsLargeAsItsStepsNeedAtEachPoint) {
  const CheckedExperiment experiment = experiment_from(matrices);
  EXPECT_THAT(experiment.warnings, IsEmpty());
  for (const std::size_t run : {0, 1}) {
    const Bytes n = run == 0 ? 64 : 128;
    std::vector<Bytes> sizes;
    for (const PlanBuffer& buffer : experiment.plan(run).buffers) sizes.push_back(buffer.size);
    const Bytes box = (n - 4) * (n - 4) * 8;
    EXPECT_THAT(sizes, ElementsAre(n * n * 8, n * n * 8, n * n * 8, box, 3 * (4096 + 2 * n), 4096, box));
  }
}

TEST(SelfSizing, ABufferThatNothingSizesOrThatGrowsWithoutEndIsRefused) {
  const auto refusal = [](const std::string& steps) {
    return error_of([&] {
      experiment_from("buffers: {a: {memory: device}, b: {memory: device}}\nsteps: [" + steps + ']');
    });
  };
  EXPECT_THAT(refusal("{copy: {from: a, to: b}}"), HasSubstr("no step says how large"));
  EXPECT_THAT(
      refusal(
          "{memset: {buffer: a, size: 8}}, {copy: {from: a, to: b, to_offset: 4}}, {copy: {from: b, to: a}}"),
      HasSubstr("do not fit"));
  EXPECT_EQ(refusal("{memset: {buffer: a, size: 8}}"), "no error");
}

TEST(Formulas, FollowARenamedParameterAndCanBeTyped) {
  Experiment experiment = read_experiment(matrices, "");
  rename_parameter(experiment, 0, "rows");
  EXPECT_EQ(experiment.buffers[0].fields.text("size"), "$rows * $rows * 8");
  apply_setting(experiment, "side=min($rows, 100), $rows / 2, $rows");
  EXPECT_EQ(experiment_from(write_experiment(experiment)).runs.size(), 5) << "two formulas come to 64";
}

std::string time_steps(const char* grid, int steps, int streams) {
  return fmt::format(R"(
buffers: {{grid: {{memory: pinned, size: {}}}, table: {{memory: pinned, size: 500 MB}}, kept: {{memory: device}}, work: {{memory: device}}}}
steps:
  - copy: {{from: table, to: kept, blocking: true}}
  - repeat: {}
    steps:
      - kernel: {{buffer: kept, duration: 900 ms}}
      - sync
      - chunks: {{size: 3 kB, streams: {}}}
        steps:
          - copy: {{from: grid, to: work}}
          - kernel: {{buffer: work, rounds: 20}}
          - copy: {{from: work, to: grid}}
      - sync
      - every: 5
        steps: [{{host: 2 s}}]
)",
                     grid, steps, streams);
}

TEST(Extrapolation, ComesToWhatTheWholeRunTakes) {
  const DeviceProfile profile = load_profile("h200");
  SimulatedRunner runner(profile);
  for (const int streams : {1, 3}) {
    const CheckedExperiment experiment = experiment_from(time_steps("1 MB", 200, streams));
    const copyscope::Run run = run_sweep(experiment, runner, {}, {}).runs.at(0);
    ASSERT_TRUE(run.is_extrapolated());
    const Plan whole = experiment.plan(0);
    EXPECT_NEAR(ratio(run.time()->median, simulate(whole, profile).length()), 1, 0.002);
    EXPECT_NEAR(ratio(run.traffic.upload, whole.traffic().upload), 1, 0.002);
    EXPECT_FALSE(run.failed());
    EXPECT_FALSE(find_metric("idle_percent").of(run).has_value()) << "The timeline is of a part only.";
  }
}

class OwnSizes : public Command {};

TEST_F(OwnSizes, TheGridOfTheFirstAskerIsAnsweredAtItsOwnSizeAndSaysHow) {
  ASSERT_EQ(copyscope("run grid-slices --device sim --set grid=300KiB --set time_steps=10 --json"), 0) << err;
  const double for_each_slice = runs()[0]["time_ns"]["median"].get<double>() / 1000;
  EXPECT_EQ(runs()[0]["extrapolated"], false);
  ASSERT_EQ(copyscope("run grid-slices --device sim --set grid=4GB --set time_steps=10000 -o big.copyscope"),
            0)
      << err;
  EXPECT_THAT(out, AllOf(HasSubstr("extrapolated"), HasSubstr("of 10,000 rounds and"),
                         HasSubstr("of 1,302,084 chunks")));
  ASSERT_EQ(copyscope("report big.copyscope --run 1 --json"), 0) << err;
  EXPECT_EQ(runs()[0]["extrapolated"], true);
  EXPECT_NEAR(runs()[0]["time_ns"]["median"].get<double>() / (1e4 * 4e9 / 3072) / for_each_slice, 1, 0.01);
}

TEST_F(OwnSizes, AVariantPastALimitFailsAloneAndTheOthersRun) {
  scratch.write("two.yaml", with_buffers("{variant: endless, steps: [{repeat: 1e15, steps: [sync]}]}, "
                                         "{variant: fine, steps: [{copy: {from: in, to: a}}]}"));
  EXPECT_EQ(copyscope("run two.yaml --device sim --json"), 1);
  EXPECT_EQ(runs()[0]["diagnostics"][0]["code"], "past-limit");
  EXPECT_GT(runs()[1]["time_ns"]["median"], 0);
  EXPECT_EQ(copyscope("tune two.yaml --device sim"), 0) << err;
}

TEST_F(OwnSizes, EverydayGpusAreCalledDerivedAndHaveTheirLinksAndEngines) {
  scratch.write("both.yaml",
                with_buffers("{copy: {from: in, to: a}}, {copy: {from: b, to: out, stream: 1}}"));
  const auto time_on = [&](const std::string& gpu) {
    EXPECT_EQ(copyscope("run both.yaml --json --device sim:" + gpu), 0) << err;
    EXPECT_THAT(runs()[0]["devices"][0]["name"].get<std::string>(), HasSubstr("derived"));
    return runs()[0]["time_ns"]["median"].get<double>();
  };
  EXPECT_NEAR(2 * (64 * mebibyte) / time_on("pcie3-x16-one-engine"), 12.6, 0.2);
  EXPECT_LT(time_on("PCIe3-x16"), 0.65 * time_on("pcie3-x16-one-engine"));
  EXPECT_NEAR(time_on("pcie3-x8") / time_on("pcie4-x16"), 4, 0.1);
}

}  // namespace
}  // namespace copyscope
