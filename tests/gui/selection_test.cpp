#include "tests/gui/selection_fault.h"
#include "tests/gui/timeline_driver.h"

namespace copyscope {
namespace {

TEST_F(Window, ViewsNeverSeeASelectionThatPointsIntoRunsThatAreGone) {
  Selection& selection = window.selection();
  QObject listener;
  on_each_change(selection, &listener,
                 [&] { EXPECT_EQ(selection_fault(window.document().session(), selection), ""); });
  const auto stack_two_runs = [&] {
    window.document().reset(open_lesson(first_lesson), "");
    selection.compare_with(RunIndex{0, 1});
    wait_for([&] { return !selection.loading(); });
    selection.go_to(0, 1);
  };
  stack_two_runs();
  choose("new");
  EXPECT_FALSE(selection.other());
  stack_two_runs();
  window.document().remove_sweep(0);
  EXPECT_FALSE(selection.other());
}

TEST_F(Timeline, AnArrowThatIsGivenUpInMidDragIsNotAdded) {
  const QPoint from = plot()->rect().center();
  const QPoint to = from + QPoint(60, 0);
  QTest::mousePress(plot(), Qt::LeftButton, Qt::ControlModifier, from);
  QTest::mouseMove(plot(), to);
  ASSERT_TRUE(scene().unfinished_arrow);
  choose("clear-selection");
  QTest::mouseRelease(plot(), Qt::LeftButton, Qt::ControlModifier, to);
  EXPECT_EQ(showing<QInputDialog>(), nullptr);
}

}  // namespace
}  // namespace copyscope
