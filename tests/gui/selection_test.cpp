#include "tests/gui/selection_fault.h"
#include "tests/gui/window_driver.h"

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

}  // namespace
}  // namespace copyscope
