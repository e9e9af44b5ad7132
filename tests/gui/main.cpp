#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>

#include <gtest/gtest.h>

#include "gui/theme/theme.h"

namespace {

void fail_on_warning(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
  // The offscreen platform has no window manager, and says so.
  if (type == QtDebugMsg || type == QtInfoMsg || message.startsWith("This plugin does not support")) return;
  ADD_FAILURE() << "Qt warned: " << message.toStdString();
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const QTemporaryDir home;
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"})
    qputenv(name, home.path().toUtf8());
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("copyscope");
  QApplication::setQuitOnLastWindowClosed(false);
  copyscope::apply_theme(false);
  qInstallMessageHandler(fail_on_warning);
  return RUN_ALL_TESTS();
}
