// The Code tab.
#include <QPlainTextEdit>
#include <QTextBlock>

#include "gui/composer/step_list.h"
#include "tests/gui/timeline_driver.h"

namespace copyscope {
namespace {

using CodeTab = Timeline;

TEST_F(CodeTab, AStepAndItsLinesHighlightEachOtherAndFollowEdits) {
  choose("tab-code");
  auto* code = find<QPlainTextEdit>("code");
  auto* steps = find<StepList>();
  const auto marked = [&] {
    QStringList lines;
    for (const QTextEdit::ExtraSelection& each : code->extraSelections()) lines << each.cursor.block().text();
    return lines;
  };
  steps->open({0, 1});
  ASSERT_EQ(marked().size(), 1);
  EXPECT_TRUE(marked()[0].contains("launch_work(d_work + offset, size, 2000"));

  const QTextCursor below(code->extraSelections()[0].cursor.block().next());
  QTest::mouseClick(code->viewport(), Qt::LeftButton, {}, code->cursorRect(below).center() + QPoint(40, 0));
  EXPECT_EQ(steps->open_step(), (StepPath{0, 2}));
  EXPECT_TRUE(marked()[0].contains("cudaMemcpyDeviceToHost"));

  type("parameter-0-values", "96 MiB");
  EXPECT_TRUE(code->toPlainText().contains("cudaMalloc(&d_work, 96 * MiB)"));
  choose("export-code");
  name_file(scratch / "mine.cu");
  wait_for_file(scratch / "mine.cu");
  EXPECT_EQ(file_text(scratch / "mine.cu"), code->toPlainText().toStdString());
}

}  // namespace
}  // namespace copyscope
