#include <QAbstractItemView>
#include <QPlainTextEdit>

#include "tests/gui/window_driver.h"

namespace copyscope {
namespace {

using ComposerPanel = Window;

TEST_F(ComposerPanel, ShowsAMistakeInPlaceAndRefusesToRun) {
  click_card("step-0-0");
  type("step-0-0-to", "wrok");
  EXPECT_THAT(first_problem(), HasSubstr("Did you mean 'work'?"));
  EXPECT_TRUE(find<QWidget>("step-0-0")->isAncestorOf(find<QLabel>("problem")));
  click("run-button");
  EXPECT_THAT(answer(QMessageBox::Ok), HasSubstr("'wrok' is not a buffer"));
  EXPECT_FALSE(window.control().running());

  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(showing<QLabel>("problem"), nullptr);
  EXPECT_EQ(find<QComboBox>("step-0-0-to")->currentText(), "work") << "all the typing is one step of undo";
  EXPECT_FALSE(window.isWindowModified());

  type("parameter-0-values", "1,5 GiB");
  EXPECT_THAT(first_problem(), HasSubstr("ambiguous"));
}

TEST_F(ComposerPanel, SpellsOutAFormulaThatItsFieldCuts) {
  const QString formula = "max($total, 2 * $chunk) + 0 * $total + 0 * $chunk";
  if (showing<QWidget>("buffer-0-size") == nullptr) click("fold-buffers");
  for (const char* field : {"buffer-0-size", "parameter-0-values"}) {
    const int top = find<QWidget>(field)->mapTo(&window, QPoint()).y();
    type(field, formula);
    EXPECT_EQ(find<QLabel>("whole-text")->text(), formula) << field;
    EXPECT_EQ(find<QWidget>(field)->mapTo(&window, QPoint()).y(), top) << field;
    type(field, "1 GiB");
    EXPECT_EQ(showing<QLabel>("whole-text"), nullptr) << field;
  }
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

  QTest::qWait(50);
  auto* card = find<QWidget>("step-0-3");
  const QPoint above_block = card->mapFromGlobal(find<QWidget>("step-0")->mapToGlobal(QPoint(40, -2)));
  QTest::mousePress(card, Qt::LeftButton, {}, {40, 12});
  QTest::mouseMove(card, above_block);
  QTest::mouseRelease(card, Qt::LeftButton, {}, above_block);
  EXPECT_EQ(experiment().steps.at(0).kind, StepKind::Copy);
  EXPECT_TRUE(find<QWidget>("step-0")->hasFocus());
  click("buffer-2-remove");
  EXPECT_THAT(first_problem(), HasSubstr("'output' is not a buffer"));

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
  EXPECT_THAT(first_problem(), HasSubstr("taken"));
  EXPECT_EQ(find<QLineEdit>("buffer-1-name")->text(), "gpu");
}

TEST_F(ComposerPanel, WarnsOfASweepThatNothingUses) {
  click_card("step-0");
  type("step-0-size", "4 MiB");
  EXPECT_THAT(first_problem(), HasSubstr("Nothing uses 'chunk'"));
  EXPECT_THAT(text_of("sweep-summary"), HasSubstr("1 warning"));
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
  EXPECT_THAT(first_problem(), HasSubstr("Nothing orders"));
  EXPECT_TRUE(find<QWidget>("step-0-2")->isAncestorOf(find<QLabel>("problem")));

  QTest::mouseClick(window.findChild<QAbstractButton*>("buffer-0-more"), Qt::LeftButton);
  type("buffer-0-more-numa", "1");
  choose("add-environment");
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

TEST_F(ComposerPanel, NoFieldMovesWhenAnErrorAppears) {
  click_card("step-0-0");
  const auto places = [&] {
    QTest::qWait(20);
    std::vector<QPoint> all;
    for (const char* name : {"parameter-1-values", "buffer-0-size", "step-0-0-to", "step-0-2", "add-step"})
      all.push_back(find<QWidget>(name)->mapTo(&window, QPoint()));
    return all;
  };
  const std::vector<QPoint> before = places();
  type("parameter-0-values", "1,5 GiB");
  EXPECT_THAT(text_of("sweep-summary"), HasSubstr("ambiguous"));
  EXPECT_EQ(places(), before);
}

TEST_F(ComposerPanel, AClickOnAWordOpensItsListAndADropOnAnEmptyBlockLandsInside) {
  auto* memory = find<QComboBox>("buffer-0-memory");
  QTest::mouseClick(memory->lineEdit(), Qt::LeftButton);
  EXPECT_TRUE(memory->view()->isVisible());
  memory->hidePopup();

  choose("new");
  choose("add-repeat");
  click_card("step-1");
  QTest::qWait(20);
  auto* card = find<QWidget>("step-0");
  const QWidget* block = find<QWidget>("step-1");
  const QPoint low = card->mapFromGlobal(block->mapToGlobal(QPoint(40, block->height() - 2)));
  QTest::mousePress(card, Qt::LeftButton, {}, {40, 12});
  QTest::mouseMove(card, low);
  QTest::mouseRelease(card, Qt::LeftButton, {}, low);
  EXPECT_EQ(experiment().steps.at(0).steps.size(), 1);
}

TEST_F(ComposerPanel, WrapsStepsInABlockAndKeepsThemAsTheFirstVariant) {
  choose("new");
  choose("add-kernel");
  QContextMenuEvent right_click(QContextMenuEvent::Mouse, {40, 12}, {});
  QApplication::sendEvent(find<QWidget>("step-0"), &right_click);
  choose("wrap-all-repeat");
  ASSERT_EQ(experiment().steps.size(), 1);
  const std::vector<Step> loop = experiment().steps;
  EXPECT_EQ(loop[0].steps.size(), 2);
  choose("add-variant");
  ASSERT_EQ(experiment().steps.size(), 2);
  for (const Step& variant : experiment().steps) EXPECT_EQ(variant.steps, loop);
  EXPECT_EQ(showing<QWidget>("step-0-0"), nullptr) << "the first variant is folded";
  click("step-0-fold");
  EXPECT_NE(showing<QWidget>("step-0-0"), nullptr);
}

/// The first problem of the lessons: three slices go up for each that comes back. A menu's entry takes two
/// clicks.
TEST_F(ComposerPanel, AGridBySlicesAndABetterVersionTakeFewClicks) {
  choose("pattern-2");
  click_card("step-0-0-0-0");
  click("step-duplicate");
  click("step-duplicate");
  choose("add-variant");
  click_card("step-1-0-0-0");
  type("step-1-0-0-0-size", "64 * $slice");
  run_to_the_end();
  const std::vector<copyscope::Run>& runs = window.selection().sweep()->runs;
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].traffic.upload, 3 * runs[0].traffic.download);
  EXPECT_EQ(runs[1].traffic, runs[0].traffic);
  EXPECT_GT(runs[0].time()->median, 5 * runs[1].time()->median);
}

TEST_F(ComposerPanel, AFindingsFixBecomesAVariantAndRuns) {
  choose("pattern-1");
  run_to_the_end();
  wait_for([&] { return showing<QAbstractButton>("variant-pageable-memory") != nullptr; });
  click("variant-pageable-memory");
  wait_for([&] { return window.selection().other().has_value(); });
  EXPECT_EQ(window.selection().run()->name, "As it was");
  EXPECT_EQ(window.selection().other()->runs.front().name, "Pinned");
}

TEST_F(ComposerPanel, ARunHasNoWarningOfAnotherVariant) {
  window.document().reset(open_lesson("split-copy"), "");
  window.document().draft().edit(
      "", [](Experiment& experiment) { experiment.steps[1].fields.set("expect", ""); });
  run_to_the_end();
  EXPECT_THAT(window.selection().sweep()->runs.front().diagnostics, IsEmpty());
}

TEST_F(ComposerPanel, TheFirstAskersOwnSizesAreAnsweredAndCalledExtrapolated) {
  window.document().reset(open_lesson("grid-slices"), "");
  type("parameter-0-values", "4 GB");
  type("parameter-1-values", "3 kB");
  type("parameter-2-values", "10000");
  run_to_the_end();
  EXPECT_FALSE(window.selection().other()) << "their timelines are of unlike parts";
  EXPECT_THAT(text_of("subject"), HasSubstr("extrapolated"));
  EXPECT_THAT(text_of("verdict"), HasSubstr("In the part"));
  EXPECT_THAT(text_of("explanation"), HasSubstr("1,333,334 slices"));
}

TEST_F(ComposerPanel, ALessonsWordsGoWithItsStepsButNotWithItsSizes) {
  type("parameter-0-values", "128 MiB");
  run_to_the_end();
  EXPECT_THAT(text_of("explanation"), HasSubstr("On four streams"));
  click_card("step-0-1");
  click("step-remove");
  EXPECT_NE(showing<QLabel>("explanation"), nullptr) << "the runs on show still have the kernel";
  run_to_the_end();
  EXPECT_EQ(showing<QLabel>("explanation"), nullptr);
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
