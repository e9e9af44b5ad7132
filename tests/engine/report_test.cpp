#include "engine/app/report/chart_data.h"
#include "engine/app/report/comparison.h"
#include "engine/app/report/verdict.h"
#include "engine/app/use_cases/open.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

TEST(Verdict, NamesWhatHeldTheRunBack) {
  const auto of = [](const std::string& steps) {
    return verdict(simulated_session(with_buffers(steps)).run({}));
  };
  const Session pipeline = simulated_session(small_pipeline());
  EXPECT_EQ(verdict(pipeline.run({0, 2})), "Copies and kernels take turns: nothing overlaps.");
  EXPECT_THAT(verdict(pipeline.run({0, 3})), HasSubstr("Copies and kernels overlap"));
  EXPECT_THAT(of("{chunks: 1K, steps: [{copy: {from: in, to: a}}]}"), HasSubstr("too small"));
  EXPECT_THAT(of("{copy: {from: paged, to: a}}"), HasSubstr("Uploads from pageable memory reach"));
  EXPECT_THAT(of("{copy: {from: in, to: a}}, {copy: {from: b, to: out, stream: 1}}"),
              HasSubstr("run together"));
  EXPECT_THAT(of("{copy: {from: in, to: a}}, {copy: {from: b, to: out}}"),
              HasSubstr("Uploads and downloads take turns"));
  EXPECT_EQ(of("sync"), "The GPU had nothing to do.");
}

TEST(Verdict, NeverCallsSimulatedDataVerified) {
  const Session session = simulated_session(small_pipeline());
  const std::vector<Headline> figures = headlines(session.sweeps[0], session.run({}));
  EXPECT_THAT(figures.front().caption, HasSubstr("simulated"));
  EXPECT_EQ(figures.back().value, "Not checked");
}

TEST(Verdict, AndAComparisonSayWhereTheTimeIsTheTracersOwn) {
  const auto studied = [](const std::string& name) {
    Session session = open_results({source_file("tests/data/planted/lookup-table-" + name + ".copyscope")});
    study_runs(session);
    return session;
  };
  // The slow one was recorded with every upload hashed.
  const Session slow = studied("slow");
  const Session fixed = studied("fixed");
  EXPECT_THAT(verdict(slow.run({})), testing::ContainsRegex("But 8[01]% of the time is the tracer's own"));
  EXPECT_THAT(verdict(fixed.run({})), Not(HasSubstr("tracer")));
  EXPECT_THAT(verdict(slow.run({})), Not(HasSubstr("while the host works")));
  EXPECT_THAT(comparison_text(pair_runs(slow, fixed)),
              AllOf(HasSubstr("of A's time is the tracer's own"), Not(HasSubstr("of B's time"))));
}

TEST(Verdict, RespectsTheSpread) {
  Sweep sweep;
  sweep.runs = {{.name = "a", .samples = {90, 100, 110}},
                {.name = "b", .samples = {95, 105, 115}},
                {.name = "c", .samples = {200}}};
  EXPECT_EQ(standing(sweep, 1), "About equal to the fastest, 'a'.");
  EXPECT_EQ(standing(sweep, 2), "Takes 2.00× as long as the fastest, 'a'.");
}

TEST(ChartData, HasASeriesForEachOtherParameter) {
  const Sweep sweep = open_lesson(first_lesson).session.sweeps.at(0);
  const ChartData by_chunk = chart_data(sweep);
  EXPECT_EQ(by_chunk.parameter, "chunk");
  ASSERT_EQ(by_chunk.series.size(), 3);
  EXPECT_EQ(by_chunk.series[0].label, "1 stream");
  EXPECT_EQ(by_chunk.best->run, sweep.fastest());
  const Figure best = by_chunk.best->figure;
  EXPECT_DOUBLE_EQ(best.value, ratio(256 * mebibyte, sweep.runs[by_chunk.best->run].time()->median));
  EXPECT_TRUE(best.low < best.value && best.value < best.high && best.high < by_chunk.ceiling);

  const ChartData by_streams = chart_data(sweep, "streams", "time_ms");
  EXPECT_EQ(by_streams.columns.size(), 3);
  EXPECT_EQ(by_streams.series.size(), by_chunk.columns.size());
  EXPECT_EQ(by_streams.best->run, sweep.fastest());
}

TEST(ChartData, LeavesOutFailedRunsAndFallsBackToTime) {
  const Sweep sweep =
      simulated_session(
          "parameters: {size: [1M, 900G]}\nbuffers: {a: {memory: device, size: $size}}\nsteps: [{memset: a}]")
          .sweeps[0];
  const ChartData chart = chart_data(sweep);
  EXPECT_EQ(chart.metric->key, "time_ms");
  EXPECT_EQ(chart.series.at(0).points.size(), 1);
}

}  // namespace
}  // namespace copyscope
