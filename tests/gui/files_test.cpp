#include "profiling/base/files.h"

#include <QMenu>

#include "engine/app/session/session_file.h"
#include "tests/gui/window_driver.h"

namespace copyscope {
namespace {

using WindowFiles = Window;

TEST_F(WindowFiles, AsksBeforeUnsavedWorkIsLost) {
  type("experiment-name", "<b>Mine</b>");
  choose("new");
  EXPECT_THAT(answer(QMessageBox::Cancel), HasSubstr("<b>Mine</b>"));
  EXPECT_FALSE(window.close());
  answer(QMessageBox::Save);
  find<QFileDialog>()->reject();
  EXPECT_TRUE(window.isVisible());
  EXPECT_EQ(experiment().name, "<b>Mine</b>");

  window.close();
  answer(QMessageBox::Save);
  name_file(scratch / "mine.copyscope");
  wait_for([&] { return !window.isVisible(); });
  EXPECT_THAT(load_session(scratch / "mine.copyscope").experiment, HasSubstr("<b>Mine</b>"));
}

TEST_F(WindowFiles, ADraftWithMistakesSurvivesAndIsAmongTheRecentFiles) {
  type("buffer-0-size", "lots");
  type("parameter-1-values", "");
  const Experiment draft = experiment();
  choose("save-as");
  name_file(scratch / "draft v1.2");
  wait_for_file(scratch / "draft v1.2.copyscope");
  EXPECT_FALSE(window.isWindowModified());
  choose("new");
  window.findChild<QMenu*>("recent-files")->actions().front()->trigger();
  wait_for([&] { return experiment() == draft; });
  EXPECT_THAT(first_problem(), HasSubstr("no value"));
}

TEST_F(WindowFiles, AFailedOpenOrSaveLosesNothing) {
  const Experiment before = experiment();
  choose("open");
  name_file(scratch.write("broken.copyscope", "not a database"));
  EXPECT_THAT(answer(QMessageBox::Ok), HasSubstr("not a Copyscope session"));
  EXPECT_EQ(experiment(), before);

  std::filesystem::create_directory(scratch / "gone");
  choose("save");
  name_file(scratch / "gone/s.copyscope");
  wait_for_file(scratch / "gone/s.copyscope");
  std::filesystem::remove_all(scratch / "gone");
  type("experiment-name", "Changed");
  choose("new");
  answer(QMessageBox::Save);
  EXPECT_THAT(answer(QMessageBox::Ok), HasSubstr("folder does not exist"));
  EXPECT_EQ(experiment().name, "Changed");
  EXPECT_TRUE(window.isWindowModified());
}

// Results of jobs arrive only when events are processed, so whatever these tests do before they next wait is
// done while the job runs.

TEST_F(WindowFiles, AnOpenThatEndsAfterANewEditAsksAgain) {
  choose("open");
  name_file(source_file("tests/data/recorded.yaml"));
  window.document().draft().edit("", [](Experiment& draft) { draft.name = "Typed meanwhile"; });
  EXPECT_THAT(answer(QMessageBox::Discard), HasSubstr("Typed meanwhile"));
  EXPECT_EQ(experiment().name, "Every kind of step");
}

TEST_F(WindowFiles, ABrokenExperimentOpensAsTextOnlyWhereAComposerCanTakeIt) {
  scratch.write("broken.yml", "steps: [");
  const auto open_broken = [&] {
    choose("open");
    name_file(scratch / "broken.yml");
    settle();
  };
  open_broken();
  click("cancel-text");
  window.document().reset(open_file({source_file("tests/data/planted/frames-slow.copyscope")}), "");
  open_broken();
  ASSERT_EQ(showing<QWidget>("apply-text"), nullptr);
  EXPECT_THAT(answer(QMessageBox::Ok), HasSubstr("broken.yml"));
}

TEST_F(WindowFiles, AnOpenWaitsForADialogAboutTheOldSession) {
  const Experiment before = experiment();
  choose("open");
  name_file(source_file("tests/data/recorded.yaml"));
  choose("delete-runs");
  wait_for([] { return Job::under_way().empty(); });
  ASSERT_EQ(experiment(), before);
  answer(QMessageBox::Cancel);
  wait_for([&] { return experiment().name == "Every kind of step"; });
}

TEST_F(WindowFiles, ASlowOpenDoesNotReplaceASessionThatWasChosenLater) {
  choose("open");
  name_file(source_file("tests/data/recorded.yaml"));
  choose("new");
  const Experiment fresh = experiment();
  wait_for([] { return Job::under_way().empty(); });
  EXPECT_EQ(experiment(), fresh);
}

TEST_F(WindowFiles, ASaveThatWaitsItsTurnWritesTheSessionThatItWasAskedFor) {
  choose("save-as");
  name_file(scratch / "s.copyscope");
  wait_for_file(scratch / "s.copyscope");
  choose("save");
  window.document().draft().edit("", [](Experiment& draft) { draft.name = "Saved last"; });
  choose("save");
  window.document().reset(open_lesson("box"), "");
  wait_for([] { return Job::under_way().empty(); });
  EXPECT_THAT(load_session(scratch / "s.copyscope").experiment, HasSubstr("Saved last"));
  EXPECT_TRUE(window.document().path().isEmpty());
}

TEST_F(WindowFiles, TwoHandoutsAtOnceAreBothWritten) {
  for (const char* name : {"first.pdf", "second.pdf"}) {
    choose("export-handout");
    name_file(scratch / name);
  }
  wait_for([] { return Job::under_way().empty(); });
  for (const char* name : {"first.pdf", "second.pdf"})
    EXPECT_TRUE(std::filesystem::exists(scratch / name)) << name;
}

TEST_F(WindowFiles, RunsAppearAsTheyFinishAndStopKeepsThem) {
  qputenv("COPYSCOPE_WORKER", scratch.worker("stall-second").c_str());
  find<QComboBox>("device")->insertItem(0, "A recording", "0");
  find<QComboBox>("device")->setCurrentIndex(0);
  emit find<QComboBox>("device")->activated(0);
  choose("open");
  name_file(source_file("tests/data/recorded.yaml"));
  wait_for([&] { return experiment().name == "Every kind of step"; });

  press(Qt::Key_F5);
  wait_for([&] { return find<QTreeWidget>("runs")->topLevelItemCount() == 1; });
  EXPECT_NE(showing<QWidget>("progress"), nullptr);
  EXPECT_EQ(text_of("run-title"), "1 stream");
  click("stop-button");
  wait_for([&] { return !window.control().running(); });
  qunsetenv("COPYSCOPE_WORKER");
  EXPECT_EQ(window.selection().sweep()->runs.size(), 1);
  EXPECT_TRUE(window.isWindowModified());
}

TEST_F(WindowFiles, EachRunAddsASetThatCanBeRestoredOrDeleted) {
  const Experiment example = experiment();
  pick("device", "Simulated H100");
  type("parameter-1-values", "4 MiB");
  run_to_the_end();
  EXPECT_EQ(text_of("source-badge"), "Simulated");
  EXPECT_EQ(find<QComboBox>("sweeps")->count(), 2);
  choose("delete-runs");
  answer(QMessageBox::Yes);
  EXPECT_EQ(text_of("source-badge"), "Measured");
  choose("restore-experiment");
  EXPECT_EQ(experiment(), example);
}

TEST_F(WindowFiles, SavingOverAnotherSessionKeepsThatOne) {
  std::filesystem::copy_file(source_file("tests/data/planted/frames-slow.copyscope"),
                             scratch / "s.copyscope");
  choose("save-as");
  find<QFileDialog>()->setOption(QFileDialog::DontConfirmOverwrite);
  name_file(scratch / "s.copyscope");
  wait_for_file("s.old.copyscope.");
  EXPECT_EQ(load_session(scratch / "s.old.copyscope").sweeps.at(0).source, Source::Recorded);
  type("experiment-name", "Changed");
  choose("save");
  wait_for_file(scratch / "s.copyscope");
  EXPECT_FALSE(std::filesystem::exists(scratch / "s.old-2.copyscope")) << "its own file is simply replaced";
}

}  // namespace
}  // namespace copyscope
