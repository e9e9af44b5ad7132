#include <QPlainTextEdit>

#include "tests/gui/window_driver.h"

namespace copyscope {
namespace {

using ComposerPanel = Window;

TEST_F(ComposerPanel, ShowsAMistakeInPlaceAndRefusesToRun) {
  click_card("step-0-0");
  type("step-0-0-to", "wrok");
  EXPECT_THAT(text_of("problem"), HasSubstr("Did you mean 'work'?"));
  EXPECT_TRUE(find<QWidget>("step-0-0")->isAncestorOf(find<QLabel>("problem")));
  click("run-button");
  EXPECT_THAT(answer(QMessageBox::Ok), HasSubstr("'wrok' is not a buffer"));
  EXPECT_FALSE(window.control().running());

  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(showing<QLabel>("problem"), nullptr);
  EXPECT_EQ(find<QComboBox>("step-0-0-to")->currentText(), "work") << "all the typing is one step of undo";
  EXPECT_FALSE(window.isWindowModified());

  type("parameter-0-values", "1,5 GiB");
  EXPECT_THAT(text_of("problem"), HasSubstr("ambiguous"));
}

TEST_F(ComposerPanel, AddsRemovesReordersAndUndoes) {
  const Experiment start = experiment();
  const auto kinds_in_block = [&] {
    std::vector<StepKind> kinds;
    for (const Step& step : experiment().steps.at(0).steps) kinds.push_back(step.kind);
    return kinds;
  };
  click_card("step-0-1");
  press(Qt::Key_Up, Qt::AltModifier);
  EXPECT_THAT(kinds_in_block(), ElementsAre(StepKind::Kernel, StepKind::Copy, StepKind::Copy));
  choose("add-memset");
  click("step-duplicate");
  click_card("step-0-3");
  click("step-remove");
  EXPECT_THAT(kinds_in_block(),
              ElementsAre(StepKind::Kernel, StepKind::Memset, StepKind::Memset, StepKind::Copy));

  auto* card = find<QWidget>("step-0-3");
  const QPoint above_block = card->mapFromGlobal(find<QWidget>("step-0")->mapToGlobal(QPoint(40, -2)));
  QTest::mousePress(card, Qt::LeftButton, {}, {40, 12});
  QTest::mouseMove(card, above_block);
  QTest::mouseRelease(card, Qt::LeftButton, {}, above_block);
  EXPECT_EQ(experiment().steps.at(0).kind, StepKind::Copy);
  EXPECT_TRUE(find<QWidget>("step-0")->hasFocus());
  click("buffer-2-remove");
  EXPECT_THAT(text_of("problem"), HasSubstr("'output' is not a buffer"));

  const Experiment end = experiment();
  for (int i = 0; i < 6; ++i) press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(experiment(), start);
  for (int i = 0; i < 6; ++i) press(Qt::Key_Y, Qt::ControlModifier);
  EXPECT_EQ(experiment(), end);
}

TEST_F(ComposerPanel, RenamesEverywhereAndRefusesATakenName) {
  type("buffer-1-name", "gpu");
  press(Qt::Key_Return);
  EXPECT_EQ(experiment().steps[0].steps[1].fields.text("buffer"), "gpu");
  type("buffer-1-name", "Input");
  press(Qt::Key_Return);
  EXPECT_THAT(text_of("problem"), HasSubstr("taken"));
  EXPECT_EQ(find<QLineEdit>("buffer-1-name")->text(), "gpu");
}

TEST_F(ComposerPanel, WarnsOfASweepThatNothingUses) {
  click_card("step-0");
  type("step-0-size", "4 MiB");
  EXPECT_THAT(text_of("problem"), HasSubstr("Nothing uses 'chunk'"));
  EXPECT_THAT(text_of("sweep-summary"), HasSubstr("21 runs"));
}

TEST_F(ComposerPanel, AFileWithATypoOpensAsTextAndTypingIsNotLost) {
  choose("open");
  name_file(scratch.write("typo.yaml", "steps: [snyc]"));
  wait_for([&] { return showing<QPlainTextEdit>() != nullptr; });
  EXPECT_THAT(text_of("text-status"), HasSubstr("Did you mean 'sync'?"));
  QTest::keyClicks(find<QPlainTextEdit>(), " ");
  click("cancel-text");
  answer(QMessageBox::Cancel);
  EXPECT_NE(showing<QPlainTextEdit>(), nullptr);
}

TEST_F(ComposerPanel, RareFieldsAppearOnRequestAndARaceIsShownAtItsStep) {
  click_card("step-0-2");
  EXPECT_EQ(showing<QComboBox>("step-0-2-to_offset"), nullptr);
  click("step-more");
  EXPECT_NE(showing<QComboBox>("step-0-2-to_offset"), nullptr);
  type("step-0-2-stream", "9");
  EXPECT_THAT(text_of("problem"), HasSubstr("Nothing orders"));
  EXPECT_TRUE(find<QWidget>("step-0-2")->isAncestorOf(find<QLabel>("problem")));

  QTest::mouseClick(window.findChild<QAbstractButton*>("buffer-0-more"), Qt::LeftButton);
  type("buffer-0-more-numa", "1");
  click("environment-more");
  type("environment-CUDA_DEVICE_MAX_CONNECTIONS", "$streams");
  const Plan plan = window.document().draft().checked().plan(20);
  EXPECT_EQ(plan.buffers[0].numa_node, 1);
  EXPECT_EQ(plan.environment.at("CUDA_DEVICE_MAX_CONNECTIONS"), "4");
}

TEST_F(ComposerPanel, EditsAsText) {
  click("edit-as-text");
  find<QPlainTextEdit>()->setPlainText("steps:\n  - snyc: device\n");
  EXPECT_EQ(text_of("text-status"), "Line 2: Unknown step 'snyc'. Did you mean 'sync'?");
  EXPECT_FALSE(find<QAbstractButton>("apply-text")->isEnabled());
  find<QPlainTextEdit>()->setPlainText(QString::fromStdString(small_pipeline()));
  click("apply-text");
  EXPECT_EQ(find<QLineEdit>("parameter-0-values")->text(), "1M, 4M, 16M");
  EXPECT_EQ(find<QLineEdit>("experiment-name")->text(), "Small pipeline");
}

TEST_F(Window, ABoxCopyIsComposedWithOnlyTheFieldsThatApply) {
  choose("new");
  click_card("step-0");
  click("step-more");
  EXPECT_EQ(showing<QComboBox>("step-0-box"), nullptr);
  pick("step-0-array", "100x100x100x3");
  pick("step-0-box", "90x90x90x3");
  EXPECT_EQ(showing<QComboBox>("step-0-sizes"), nullptr);
  pick("step-0-method", "3d");
  run_to_the_end();
  EXPECT_EQ(window.selection().run()->traffic.upload, 90 * 90 * 90 * 3 * 4);
  EXPECT_EQ(window.selection().run()->devices.at(0).copies, 3);
}

}  // namespace
}  // namespace copyscope
