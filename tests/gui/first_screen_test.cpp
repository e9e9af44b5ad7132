// What a newcomer sees before touching anything.
#include <QHelpEvent>
#include <QTextBlock>
#include <QTextBrowser>
#include <QToolTip>

#include "tests/gui/timeline_driver.h"

namespace copyscope {
namespace {

class FirstScreen : public Timeline {
 protected:
  void arrange() override {}

  double share_of_timeline() {
    wait_for([&] { return !window.selection().loading(); });
    QTest::qWait(30);
    const int plot_area = plot()->width() * plot()->height();
    const int window_area = window.width() * window.height();
    return ratio(plot_area, window_area);
  }
};

TEST_F(FirstScreen, EachLessonOpensOnItsProblemOverItsFixWithRoomForBoth) {
  for (const QSize size : {QSize(1600, 960), QSize(1280, 720)}) {
    window.resize(size);
    for (const Lesson& lesson : lessons()) {
      SCOPED_TRACE(lesson.name + " at " + std::to_string(size.width()));
      window.document().reset(open_lesson(lesson.name), "");
      EXPECT_GE(share_of_timeline(), 0.4);
      EXPECT_EQ(window.size(), size);
      ASSERT_EQ(scene().panes.size(), 2);
      EXPECT_EQ(plot()->frame().most_scroll(), 0);
      EXPECT_EQ(window.selection().comparison()->outcome,
                lesson.name == "split-copy" ? Outcome::Invalid : Outcome::Faster);
    }
    window.document().reset(open_file({source_file("tests/data/planted/frames-slow.copyscope")}), "");
    EXPECT_GE(share_of_timeline(), 0.4);
  }
}

TEST_F(FirstScreen, PanelsFoldAwayAndComeBack) {
  const double usual = share_of_timeline();
  for (const char* button : {"left-panel-button", "right-panel-button"}) click(button);
  EXPECT_GT(share_of_timeline(), 0.7);
  for (const char* button : {"left-panel-button", "right-panel-button", "lower-panel-button"}) click(button);
  EXPECT_LT(share_of_timeline(), 0.8 * usual);
  click("lower-panel-button");
  EXPECT_DOUBLE_EQ(share_of_timeline(), usual);
}

TEST_F(FirstScreen, NoExerciseIsSetFromNoRunOrFromAnExperimentThatCannotBeRead) {
  const MainWindow still_opening({"box"});
  EXPECT_FALSE(still_opening.findChild<QAction*>("set-exercise")->isEnabled());
  Opened damaged = open_lesson("box");
  damaged.session.sweeps.front().experiment = "steps: [";
  window.document().reset(damaged, "");
  EXPECT_FALSE(window.findChild<QAction*>("set-exercise")->isEnabled());
  EXPECT_THAT(text_of("verdict"), HasSubstr("pageable"));
}

TEST_F(FirstScreen, EscapeLeavesTheLessons) {
  choose("lessons");
  press(Qt::Key_Escape);
  EXPECT_NE(showing<TimelinePlot>(), nullptr);
}

TEST_F(FirstScreen, RunningALessonShowsTheSamePairOfTheNewRuns) {
  const RunIndex problem = *window.selection().index();
  const RunIndex fix = *window.selection().other_index();
  run_to_the_end();
  EXPECT_EQ(window.selection().index(), (RunIndex{1, problem.run}));
  EXPECT_EQ(window.selection().other_index(), (RunIndex{1, fix.run}));
}

TEST_F(FirstScreen, NothingIsNotWorthFixingBesideAFasterRun) {
  show_alone(*window.selection().sweep()->run_called("chunk 64 MiB, streams 4"));
  wait_for([&] { return showing<QLabel>("no-findings") != nullptr; });
  EXPECT_THAT(text_of("no-findings"), AllOf(HasSubstr("is faster"), Not(HasSubstr("Nothing worth"))));
}

TEST_F(FirstScreen, TermsExplainThemselvesAndHelpOpensTheManual) {
  auto* verdict = find<QLabel>("verdict");
  QHelpEvent hover(QEvent::ToolTip, {5, 5}, verdict->mapToGlobal(QPoint(5, 5)));
  QApplication::sendEvent(verdict, &hover);
  EXPECT_THAT(QToolTip::text().toStdString(), HasSubstr("overlap: time in which"));
  choose("glossary");
  auto* manual = find<QTextBrowser>("manual-text");
  EXPECT_TRUE(manual->toPlainText().contains("pinned memory"));
  emit manual->anchorClicked(QUrl("findings.md#checked-and-conditional"));
  EXPECT_TRUE(manual->textCursor().block().text().startsWith("Checked and"));
}

}  // namespace
}  // namespace copyscope
