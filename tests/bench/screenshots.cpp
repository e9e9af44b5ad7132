// Draws the manual's pictures from the real window, with no display. docs/images/make.sh runs it.
// Usage: screenshots SOURCE_FOLDER
#include <QAbstractButton>
#include <QAction>
#include <QApplication>
#include <QTemporaryDir>
#include <QTest>
#include <iostream>

#include "gui/app/main_window.h"
#include "gui/theme/theme.h"

namespace copyscope {
namespace {

void settle() {
  constexpr int pause = 700;
  do {
    QTest::qWait(pause);
  } while (!Job::under_way().empty());
}

void take_pictures(const QString& source) {
  MainWindow window;
  window.showNormal();
  window.resize(1600, 960);
  const auto take = [&](const char* name) {
    settle();
    if (!window.grab().save(source + "/docs/images/" + name))
      throw run_failed(std::string("Cannot write ") + name);
  };
  take("window.png");
  window.findChild<QAction*>("lessons")->trigger();
  take("lessons.png");
  window.document().reset(open_file({source.toStdString() + "/docs/tutorial/slow.copyscope"}), "");
  settle();
  window.findChildren<QAbstractButton*>("preview-pageable-memory").back()->click();
  take("preview.png");
  window.document().reset(open_file({source.toStdString() + "/docs/tutorial/tried.copyscope"}), "");
  take("tried.png");
}

}  // namespace
}  // namespace copyscope

int main(int argc, char** argv) try {
  const QTemporaryDir home;
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"})
    qputenv(name, home.path().toUtf8());
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  copyscope::apply_theme(false);
  copyscope::take_pictures(QApplication::arguments().value(1, "."));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
