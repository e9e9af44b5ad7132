// The main job, in the window and from an empty experiment: compose, run, save, reopen, export.
#include "engine/app/report/json_report.h"
#include "gui/theme/theme.h"
#include "tests/gui/window_driver.h"

namespace copyscope {
namespace {

class MainJob : public Window {
 protected:
  void compose_pipeline() {
    choose("new");
    type("experiment-name", "Overlap copies with compute");
    type("parameter-0-values", "256 MiB");
    click("add-parameter");
    type("parameter-1-values", "64 KiB .. 256 MiB, x4");
    click("add-parameter");
    type("parameter-2-values", "1, 2, 4");
    click("add-buffer");
    choose("add-chunks");
    choose("add-kernel");
    type("step-1-0-rounds", "2000");
    choose("add-copy");
    click_card("step-0");
    click("step-down");
    click_card("step-0-0");
  }

  static int pixels_of(const QImage& image, LaneKind kind) {
    int count = 0;
    for (int y = 0; y < image.height(); y += 2) {
      for (int x = 0; x < image.width(); x += 2) count += image.pixelColor(x, y) == theme().ink(kind) ? 1 : 0;
    }
    return count;
  }

  void do_the_job(const std::string& source) {
    compose_pipeline();
    if (const auto file = shared_file("experiments/pipeline.yaml"); !file.empty()) {
      EXPECT_EQ(experiment(), experiment_from(file_text(file)).experiment);
    }
    EXPECT_THAT(text_of("sweep-summary"), HasSubstr("21 runs"));
    run_to_the_end();
    EXPECT_EQ(text_of("source-badge"), source);
    EXPECT_THAT(text_of("verdict"), HasSubstr("Copies and kernels overlap"));
    const std::string results = json_report(window.document().session());

    press(Qt::Key_S, Qt::ControlModifier);
    name_file(scratch / "pipeline");
    wait_for_file(scratch / "pipeline.copyscope");
    choose("new");
    EXPECT_EQ(text_of("verdict"), "Nothing has run yet.");
    press(Qt::Key_O, Qt::ControlModifier);
    name_file(scratch / "pipeline.copyscope");
    wait_for([&] { return window.selection().lanes() != nullptr; });
    EXPECT_EQ(json_report(window.document().session()), results);

    press(Qt::Key_E, Qt::ControlModifier);
    click("save-picture");
    name_file(scratch / "pipeline.png");
    wait_for_file(scratch / "pipeline.png");
    const QImage picture(QString::fromStdString(scratch / "pipeline.png"));
    for (const LaneKind kind : {LaneKind::Upload, LaneKind::Kernel, LaneKind::Download, LaneKind::Overlap})
      EXPECT_GT(pixels_of(picture, kind), 2000);
  }
};

TEST_F(MainJob, OnTheSimulator) {
  pick("device", "Simulated H200");
  do_the_job("Simulated");
}

TEST_F(MainJob, OnAGpu) {
  SKIP_WITHOUT_GPU();
  do_the_job("Measured");
  const Sweep& sweep = *window.selection().sweep();
  for (const copyscope::Run& run : sweep.runs) {
    EXPECT_EQ(run.verified, true) << run.name;
    EXPECT_THAT(run.diagnostics, IsEmpty()) << run.name;
    EXPECT_TRUE(run.parameters[2].quantity->amount > 1 || run.devices.at(0).overlap == 0) << run.name;
  }
  choose("tab-machine");
  wait_for([&] { return find<QAbstractButton>("check-machine")->isEnabled(); });
  EXPECT_THAT(text_of("machine-advice"), Not(HasSubstr("cannot be used")));
}

}  // namespace
}  // namespace copyscope
