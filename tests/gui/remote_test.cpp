#include "tests/gui/window_driver.h"

namespace copyscope {
namespace {

TEST_F(Window, ARemoteGpuIsSavedRunOnAndForgotten) {
  const QString launcher = QString::fromStdString("env COPYSCOPE_WORKER=" + scratch.worker("none"));
  auto* devices = find<QComboBox>("device");
  const auto activate = [&](const QString& text) {
    devices->setCurrentText(text);
    emit devices->activated(devices->currentIndex());
  };
  activate("Add a remote GPU…");
  type("remote-launcher", "ssh 'unclosed");
  click("add-remote");
  EXPECT_THAT(text_of("remote-note"), HasSubstr("Close its quotes"));
  type("remote-launcher", launcher);
  click("add-remote");
  EXPECT_EQ(devices->currentText(), "0 · " + launcher);
  EXPECT_FALSE(std::filesystem::exists(scratch / "worker.pids")) << "choosing it starts nothing";

  window.document().reset(open_file({source_file("tests/data/recorded.yaml")}), "");
  run_to_the_end();
  EXPECT_EQ(text_of("source-badge"), "Measured");
  EXPECT_EQ(window.selection().run()->devices.at(0).copies, 10);

  const MainWindow next;
  wait_for([&] { return next.findChild<QComboBox*>("device")->findText("0 · " + launcher) >= 0; });
  EXPECT_TRUE(next.control().via().isEmpty());
  activate("Forget this remote GPU");
  EXPECT_LT(devices->findText("0 · " + launcher), 0);
}

}  // namespace
}  // namespace copyscope
