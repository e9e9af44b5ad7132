#include <QApplication>
#include <QTreeWidget>

#include "engine/app/use_cases/gpu_runner.h"
#include "engine/app/use_cases/profile_cache.h"
#include "gui/timeline/timeline_view.h"
#include "tests/gui/window_driver.h"

namespace copyscope {
namespace {

TEST_F(Window, AFindingIsShownPreviewedAndTried) {
  window.document().reset(open_file({source_file("tests/data/planted/frames-slow.copyscope")}), "");
  wait_for([&] { return showing<QAbstractButton>("show-pageable-memory") != nullptr; });
  EXPECT_EQ(text_of("finding-title"), "Pin the host memory");
  const Nanoseconds whole = window.selection().run()->time()->median;
  click("show-pageable-memory");
  EXPECT_LT(find<TimelineView>()->range()->length(), whole / 4);

  const auto previewed = [&] {
    return window.selection().lanes(1) ? window.selection().other()->runs.front().time()->median : whole;
  };
  click("preview-pageable-memory");
  wait_for([&] { return previewed() < whole; });
  const Nanoseconds pinned = previewed();
  EXPECT_EQ(find<TimelineView>()->scene().panes.size(), 2);
  EXPECT_LT(find<TimelineView>()->range()->start, find<TimelineView>()->scene().panes[1].compared_end)
      << "some of the prediction is in view";
  click("preview-no-overlap");
  wait_for([&] { return previewed() < pinned; });

  click("preview-pageable-memory");
  EXPECT_FALSE(window.selection().other()) << "the second fix needs the first";
  click("try-pageable-memory");
  click("imitate");
  MainWindow* trial = nullptr;
  wait_for([&] {
    for (QWidget* each : QApplication::topLevelWidgets())
      trial = each->objectName() == "trial" ? dynamic_cast<MainWindow*>(each) : trial;
    return trial != nullptr && trial->selection().other();
  });
  EXPECT_EQ(trial->selection().run()->name, "before");
  EXPECT_THAT(trial->findChildren<QLabel*>("explanation").back()->text().toStdString(),
              HasSubstr("This imitation takes"));
  auto* runs = trial->findChild<QTreeWidget*>("runs");
  QTest::mouseClick(runs->viewport(), Qt::LeftButton, {},
                    runs->visualItemRect(runs->topLevelItem(0)).center());
  EXPECT_EQ(trial->selection().run()->name, "after");
  EXPECT_EQ(trial->selection().other()->runs.front().name, "before");
  EXPECT_TRUE(window.document().is_of_a_program()) << "the trace stays open";
  delete trial;
}

class OwnProgram : public Window {
 protected:
  void expect_a_window_with_the_trial() {
    MainWindow* trial = nullptr;
    wait_for([&] {
      for (QWidget* each : QApplication::topLevelWidgets())
        trial = each->objectName() == "trial" ? dynamic_cast<MainWindow*>(each) : trial;
      return trial != nullptr && trial->selection().lanes(0) && trial->selection().lanes(1);
    });
    EXPECT_THAT(trial->selection().run()->name, testing::EndsWith(", before"));
    EXPECT_EQ(trial->selection().other()->source, Source::Recorded);
    EXPECT_THAT(
        trial->findChild<QLabel*>("verdict")->text().toStdString(),
        AllOf(testing::StartsWith("With the fix the program's"), testing::EndsWith("the same results.")));
    EXPECT_TRUE(trial->isWindowModified());
    delete trial;
  }
};

TEST_F(OwnProgram, TryItRunsTheProgramOnlyOnceItsCommandIsGivenAndStacksBeforeAndAfter) {
  SKIP_WITHOUT_CUDA();
  window.document().reset(open_file({source_file("tests/data/planted/frames-slow.copyscope")}), "");
  wait_for([&] { return showing<QAbstractButton>("try-pageable-memory") != nullptr; });
  click("try-pageable-memory");
  type("record-command", "no-such-program");
  EXPECT_EQ(text_of("try-state"), "");
  click("start-trying");
  wait_for([&] { return text_of("try-state").find("could not be started") != std::string::npos; });
  type("record-command", "sleep 600");
  click("start-trying");
  click("stop-trying");
  wait_for([&] { return text_of("try-state") == "Stopped."; });

  // When it is recorded it leaves what a real program left, and otherwise it runs on the stand-in driver.
  const std::string programs = sibling_program("copyscope").parent_path();
  type("record-command", QString::fromStdString(scratch.script(
                             "program", "[ -z \"$COPYSCOPE_RECORD_FOLDER\" ] || exec cp " +
                                            source_file("tests/data/program.spool").string() +
                                            " \"$COPYSCOPE_RECORD_FOLDER\"\nLD_LIBRARY_PATH=" + programs +
                                            "/../stand-ins/driver exec " + programs +
                                            "/driver-program runtime legacy scratch-loop")));
  click("start-trying");
  expect_a_window_with_the_trial();
}

TEST_F(OwnProgram, TryItMeasuresItOnAGpu) {
  SKIP_WITHOUT_GPU();
  window.document().reset(open_file({source_file("tests/data/planted/frames-slow.copyscope")}), "");
  wait_for([&] { return showing<QAbstractButton>("try-pageable-memory") != nullptr; });
  click("try-pageable-memory");
  type("record-command", QString::fromStdString(sibling_program("planted").string() + " frames"));
  click("start-trying");
  expect_a_window_with_the_trial();
}

TEST_F(Window, ShowMeLabelsTheEvidenceAndItsButtonStaysStill) {
  window.resize(1280, 720);
  window.document().reset(open_file({source_file("tests/data/planted/frames-slow.copyscope")}), "");
  wait_for([&] { return showing<QAbstractButton>("preview-pageable-memory") != nullptr; });
  auto* show = find<QWidget>("show-pageable-memory");
  QTest::qWait(50);
  const QPoint place = show->mapTo(&window, QPoint());
  click("show-pageable-memory");
  wait_for([&] {
    return show->mapTo(&window, QPoint()) == place && showing<QLabel>("selection-title") != nullptr;
  });
  const Scene& scene = find<TimelineView>()->scene();
  ASSERT_TRUE(scene.evidence);
  EXPECT_THAT(scene.evidence->text, HasSubstr(text_of("finding-title")));
}

TEST_F(Window, TheForecastFollowsEditsAndTheDevice) {
  const auto forecast = [&] { return find<QAbstractButton>("forecast")->text(); };
  const auto changes = [&](const std::function<void()>& action) {
    const QString before = forecast();
    action();
    wait_for([&] { return forecast() != before; });
    EXPECT_THAT(forecast().toStdString(), HasSubstr("Simulated: "));
  };
  wait_for([&] { return !forecast().isEmpty(); });
  changes([&] {
    window.document().draft().edit("", [](Experiment& draft) { draft.parameters[0].values = {"512 MiB"}; });
  });
  changes([&] { pick("device", "Simulated H100"); });
  click("forecast");
  EXPECT_EQ(window.selection().other()->source, Source::Simulated);
}

TEST_F(Window, CalibrateKeepsAProfileOfTheGpu) {
  SKIP_WITHOUT_GPU();
  choose("calibrate");
  wait_for([&] { return !window.control().running(); });
  const std::optional<DeviceProfile> kept = cached_profile(probe_gpus({}, {}).devices.at(0).name);
  ASSERT_TRUE(kept);
  EXPECT_EQ(window.control().profile(), *kept);
}

TEST_F(Window, TuningRunsOnlyAFewPoints) {
  pick("device", "Simulated H200");
  click("tune-button");
  wait_for([&] { return !window.control().running(); });
  EXPECT_EQ(window.document().session().sweeps.back().runs.size(), 3);
}

}  // namespace
}  // namespace copyscope
