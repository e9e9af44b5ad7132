// copyscope-gui: the window or, with --export, a picture and no window. `copyscope` starts it, and has
// checked its arguments.
#include <QApplication>
#include <QCommandLineParser>
#include <QIcon>
#include <QLoggingCategory>
#include <QSettings>
#include <iostream>

#include "gui/app/main_window.h"
#include "gui/export/export_program.h"
#include "gui/theme/theme.h"
#include "profiling/base/allocator.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

int export_picture(const QCommandLineParser& arguments) {
  keep_freed_memory();
  try {
    export_from_arguments(arguments);
    return 0;
  } catch (const Error& error) {
    std::cerr << printable(error.what()) << '\n';
    return static_cast<int>(error.failure());
  }
}

}  // namespace
}  // namespace copyscope

int main(int argc, char** argv) {
  using namespace copyscope;
  handle_interrupts();
  // What Qt says of the desktop, such as that it has no runtime folder, does not concern a picture.
  if (argc > 1 && std::string_view(argv[1]).starts_with("--export"))
    QLoggingCategory::setFilterRules("*.warning=false");
  QApplication application(argc, argv);
  QApplication::setOrganizationName("copyscope");
  QApplication::setApplicationName("copyscope");

  QCommandLineParser arguments;
  add_export_options(arguments);
  arguments.process(application);
  if (arguments.isSet("export")) {
    apply_theme(false);
    return export_picture(arguments);
  }
  apply_theme(QSettings().value("dark").toBool());
  QApplication::setDesktopFileName("copyscope");
  QApplication::setWindowIcon(QIcon(":/icons/copyscope.svg"));
  MainWindow window(arguments.positionalArguments());
  window.show();
  window.offer_recovery();
  return QApplication::exec();
}
