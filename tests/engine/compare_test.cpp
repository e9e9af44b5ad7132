#include "engine/app/report/comparison.h"
#include "engine/app/report/copy_scatter.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/picture_options.h"
#include "engine/app/use_cases/open.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

Comparison of_samples(const std::vector<Nanoseconds>& a, const std::vector<Nanoseconds>& b) {
  const Sweep sweep{.runs = {{.samples = a}, {.samples = b}}};
  return compare_runs({&sweep, sweep.runs.data()}, {&sweep, &sweep.runs[1]});
}

TEST(Compare, TheVerdictRespectsTheSpread) {
  EXPECT_EQ(of_samples({9000, 10000, 11000}, {9900, 10800, 11900}).outcome, Outcome::TooClose);
  EXPECT_EQ(of_samples({9990, 10000, 10010}, {10790, 10800, 10810}).verdict,
            "B is slower: 8.0% more time, 10.8 µs against 10.0 µs.");
  EXPECT_EQ(of_samples({10000, 10000, 10000}, {10050, 10050, 10050}).outcome, Outcome::TooClose)
      << "processes differ by more than passes do";
  EXPECT_EQ(of_samples({10000}, {10300}).outcome, Outcome::TooClose);
  EXPECT_EQ(of_samples({10000}, {4000}).brief, "2.50× as fast");
  EXPECT_EQ(of_samples({10000}, {}).outcome, Outcome::Invalid);
}

TEST(Compare, ACaveatNamesThePairsThatItIsAbout) {
  const Sweep a{.runs = {{.name = "one", .samples = {100}},
                         {.name = "two", .samples = {100}, .traffic = {mebibyte, 0}}}};
  Sweep b = a;
  b.runs[1].traffic.upload = gibibyte;
  const std::string text =
      comparison_text({{{&a, a.runs.data()}, {&b, b.runs.data()}}, {{&a, &a.runs[1]}, {&b, &b.runs[1]}}});
  EXPECT_THAT(text, HasSubstr("\nFor 'two': They move different amounts of data.\n"));
  EXPECT_THAT(text, HasSubstr("\nA run that was not repeated")) << "it holds for every pair";
}

/// The cause with most of the idle time of a lesson's recorded run.
TimeShare main_idleness(const char* lesson, std::int64_t number) {
  const Session session = open_lesson(lesson).session;
  return main_budget(session.run(session.find_run(number)))->worst_idleness();
}

TEST(RecordedCauses, NameWhatTheLessonsAreAbout) {
  EXPECT_EQ(main_idleness("hidden-sync", 3).call, "cudaFree");
  const std::vector<copyscope::Run> trap = open_lesson("default-stream").session.sweeps.at(0).runs;
  for (const std::size_t run : {0, 1})
    EXPECT_EQ(std::ranges::count(main_budget(trap.at(run))->shares, Cause::DefaultStream, &TimeShare::cause),
              1 - run);
  EXPECT_EQ(main_idleness("pinned", 2).cause, Cause::HostBlocked);
}

TEST(RecordedCauses, AReferenceIsNotTheFastest) {
  const Sweep sweep = open_lesson("waiting-copy").session.sweeps.at(0);
  EXPECT_EQ(sweep.runs.at(*sweep.fastest()).name, "On its own stream");
  EXPECT_EQ(open_lesson("gpu-or-cpu").session.sweeps.at(0).fastest(), std::nullopt);
}

TEST(Scatter, CountsEveryCopyAndLiesNearTheDevicesCurve) {
  const Sweep sweep = open_lesson("overlap").session.sweeps.at(0);
  const copyscope::Run& run = sweep.runs.at(9);
  const CopyScatter scatter = copy_scatter(sweep, unpack_trace(*run.trace));
  std::int64_t copies = 0;
  for (const ScatterPoint& point : scatter.points) {
    copies += point.count;
    const auto& curve = scatter.curves.at(static_cast<std::size_t>(point.direction)).points;
    EXPECT_NEAR(
        point.bandwidth / std::ranges::find(curve, point.size, &std::pair<double, double>::first)->second, 1,
        0.25);
  }
  EXPECT_EQ(copies, run.devices.at(0).copies);
}

TEST(PictureSizes, AreReadAsPeopleTypeThem) {
  const PictureSize size = parse_picture_size(" 1600 X 1200 px");
  EXPECT_NEAR(size.width * size.pixels, 1600, 0.01);
  EXPECT_NEAR(size.height * size.pixels, 1200, 0.01);
  EXPECT_THAT(error_of([] { parse_picture_size("99999x5"); }), HasSubstr("from 200 to 10,000"));
  EXPECT_EQ(parse_picture_scale("1.5x"), 1.5);
}

}  // namespace
}  // namespace copyscope
