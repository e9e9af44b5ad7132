#include "gui/charts/sweep_chart.h"
#include "tests/gui/timeline_driver.h"

namespace copyscope {
namespace {

class Views : public Timeline {
 protected:
  void click_point(std::size_t series, std::size_t column) {
    auto* chart = find<SweepChart>();
    QTest::mouseClick(chart, Qt::LeftButton, {},
                      chart->position_of(chart->chart().series.at(series).points.at(column)).toPoint());
    wait_for([&] { return !window.selection().loading(); });
  }
};

TEST_F(Views, OpensOnAMeasuredExampleWithItsTimeline) {
  EXPECT_EQ(text_of("source-badge"), "Measured");
  EXPECT_THAT(text_of("status-source"), HasSubstr("0 records lost"));
  EXPECT_EQ(plot()->plottableCount(), 1);
  EXPECT_EQ(plot()->itemCount(), 0);
  EXPECT_FALSE(window.isWindowModified());
  EXPECT_LE(window.minimumSizeHint().width(), 1280);
  EXPECT_LE(window.minimumSizeHint().height(), 720);
}

TEST_F(Views, AClickOnTheChartOpensThatRunWhoseGapsCanBeSelected) {
  click_point(0, 4);
  EXPECT_EQ(text_of("run-title"), "16 MiB × 1 stream");
  EXPECT_EQ(text_of("verdict"), "Copies and kernels take turns: nothing overlaps.");
  EXPECT_EQ(find<QTreeWidget>("runs")->currentItem()->text(0), "16 MiB × 1 stream");
  QTest::mouseClick(plot(), Qt::LeftButton, {}, middle_of(some(LaneKind::Idle)));
  EXPECT_EQ(text_of("selection-title"), "Idle gap");

  pick("chart-parameter", "streams");
  pick("chart-figure", "Time, end to end");
  click_point(0, 2);
  EXPECT_EQ(text_of("run-title"), "64 KiB × 4 streams");
  click("show-fastest");
  EXPECT_EQ(window.selection().index()->run, window.selection().sweep()->fastest());
}

TEST_F(Views, ALessonOpensFromItsCardAndTheUsersRunsJoinIt) {
  click("lessons-button");
  auto* list = find<QListWidget>("lesson-list");
  wait_for([&] { return list->count() >= 12; });
  QTest::mouseClick(
      list->viewport(), Qt::LeftButton, {},
      list->visualItemRect(list->findItems("The hidden sync", Qt::MatchExactly).at(0)).center());
  const std::string recorded = text_of("explanation");
  EXPECT_THAT(recorded, HasSubstr("cudaFree waits"));

  auto* chart = find<SweepChart>();
  QTest::mouseClick(chart, Qt::LeftButton, {}, chart->position_of(chart->chart().ranking.back()).toPoint());
  EXPECT_EQ(window.selection().index()->run, chart->chart().ranking.back().run);
  pick("device", "Simulated H100");
  click("run-lesson");
  wait_for([&] { return !window.control().running() && chart->chart().beside.size() == 5; });
  EXPECT_NE(text_of("explanation"), recorded);
}

TEST_F(Views, TheMachineTabChecksTheMachine) {
  choose("tab-machine");
  wait_for([&] { return find<QAbstractButton>("check-machine")->isEnabled(); });
  EXPECT_THAT(text_of("machine-advice"), HasSubstr(no_gpu_reason().empty() ? "link" : "cannot be used"));
}

TEST_F(Views, TracksAndThemeCanBeChanged) {
  click("tracks-engines");
  EXPECT_EQ(plot()->frame().layout().tracks.back().track->label, "Overlap, idle");
  choose("dark-theme");
  EXPECT_LT(plot()->grab().toImage().pixelColor(2, 2).lightness(), 60);
  choose("dark-theme");
  EXPECT_GT(plot()->grab().toImage().pixelColor(2, 2).lightness(), 240);
}

}  // namespace
}  // namespace copyscope
