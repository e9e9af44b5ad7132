#include "tests/gui/random/walk.h"

#include <QApplication>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>
#include <QSettings>
#include <QTest>

#include "tests/gui/random/controls.h"

namespace copyscope {
namespace {

/// Among some 200 controls, those that change the state most would be used too seldom to meet each other.
/// Each of these patterns of names is as likely as the next.
const QStringList favourite_controls =
    QString(
        "new open open lessons run|tune run stop runs runs|sweeps compare-.* ranges preview-.* preview-.* "
        "show-(?!all).*|try-.* add-note|mark|name-view|add-arrow notes|.*-note undo undo|redo delete-runs "
        "step-\\d.* step-.*|add-.* buffer-.*|parameter-.* present tab-.* search|find-next save|save-as "
        "export-.* phases|iteration-.* analyse-.* answer-.* tab-kernels kernel.* tab-source|source-files "
        "tab-slides slides|slide-.* "
        "(next|previous)-view|update-slide .*-panel variant-.*|pattern-.* set-exercise|reveal-.* leave-.*")
        .split(' ');

/// Unlike in a running application, nothing else deletes the objects that asked for it.
void process_events() {
  QCoreApplication::processEvents();
  QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

}  // namespace

Walk::Walk(int seed, States& reached) : dice_(seed), reached_(reached) {
  QSettings().clear();
}

Walk::~Walk() {
  for (const QPointer<MainWindow>& window : windows_) {
    if (window) destroy_while_busy(window);
  }
}

void Walk::open_window() {
  const QStringList files = dice_.one_in(2) ? QStringList() : QStringList{dice_.among(files_.to_open())};
  dice_.tell("start a window " + files.join(' '));
  if (dice_.one_in(3)) files_.leave_unsaved_work();
  auto* window = new MainWindow(files);
  window->resize(1280, 720);
  window->show();
  window->offer_recovery();
}

void Walk::destroy(MainWindow* window) {
  dice_.tell("destroy a window");
  if (window->control().running() || window->selection().loading()) reached_.insert("destroyed while busy");
  delete window;
}

void Walk::destroy_while_busy(MainWindow* window) {
  if (QApplication::activeModalWidget() == nullptr) use_named(*window, "run");
  destroy(window);
}

void Walk::gather_windows() {
  constexpr int most_windows = 2;
  for (const QPointer<MainWindow>& window : windows_) {
    if (window && !window->isVisible()) destroy(window);
  }
  windows_.removeAll(nullptr);
  if (windows_.isEmpty()) open_window();
  for (QWidget* widget : QApplication::topLevelWidgets()) {
    auto* window = dynamic_cast<MainWindow*>(widget);
    if (window == nullptr || windows_.contains(window)) continue;
    windows_.append(window);
    new Watcher(*window, reached_);
  }
  while (windows_.size() > most_windows) destroy(windows_.takeFirst());
}

void Walk::step() {
  gather_windows();
  if (QWidget* popup = QApplication::activePopupWidget()) {
    dice_.tell("close a popup");
    popup->close();
    if (const QList<QAction*> actions = usable_actions(*popup); !actions.isEmpty())
      trigger(*dice_.among(actions), dice_);
  } else if (QWidget* dialog = QApplication::activeModalWidget()) {
    answer(*dialog);
  } else {
    act_in(*dice_.among(windows_));
  }
  dice_.one_in(6) ? let_jobs_finish() : process_events();
  gather_windows();
  for (MainWindow* window : windows_) {
    for (QObject* child : window->children()) {
      if (auto* watcher = dynamic_cast<Watcher*>(child)) watcher->look();
    }
  }
}

void Walk::let_jobs_finish() {
  // Long enough for a timeline and its findings. A slower job goes on beside the next actions.
  constexpr int most_milliseconds = 400;
  dice_.tell("wait");
  process_events();
  std::ignore = QTest::qWaitFor([] { return Job::under_way().empty(); }, most_milliseconds);
}

bool Walk::use_named(const QWidget& root, const QString& pattern) {
  const QRegularExpression names(QRegularExpression::anchoredPattern(pattern));
  const auto is_another = [&](const QObject* control) {
    return !names.match(control->objectName()).hasMatch();
  };
  QList<QAction*> actions = usable_actions(root);
  QList<QWidget*> widgets = usable_widgets(root);
  actions.removeIf(is_another);
  widgets.removeIf(is_another);
  if (actions.isEmpty() && widgets.isEmpty()) return false;
  const int chosen = dice_.below(actions.size() + widgets.size());
  chosen < actions.size() ? trigger(*actions[chosen], dice_)
                          : use_widget(*widgets[chosen - actions.size()], dice_);
  return true;
}

bool Walk::interrupt_a_run(MainWindow& window) {
  if (!use_named(window, "run|tune")) return false;
  // A simulated run may be over by the next step, but the window cannot hear of that until it processes
  // events.
  if (QApplication::activeModalWidget() == nullptr)
    use_named(window, dice_.one_in(2) ? "new" : "open|stop|undo|save|quit");
  if (QWidget* dialog = QApplication::activeModalWidget()) answer(*dialog);
  return true;
}

void Walk::act_in(MainWindow& window) {
  if (!window.isActiveWindow()) {
    window.activateWindow();
    process_events();
    // A job may have ended in that moment, and opened a dialog or closed the window.
    return;
  }
  // Presenting and the lessons hide most of the controls, so the walk does not stay there long.
  if (window.isFullScreen() && dice_.one_in(4) && use_named(window, "present")) return;
  if (window.findChild<QWidget*>("lesson-list")->isVisible() && dice_.one_in(2) &&
      use_named(window, "lesson-list|lessons"))
    return;
  // These buttons are there only for some runs, so the walk takes its chance.
  if (!window.selection().other() && dice_.one_in(8) && use_named(window, "preview-.*|compare-fastest"))
    return;
  if (dice_.one_in(8) && use_named(window, "answer-.*|analyse-range|iteration-.*")) return;
  if (dice_.one_in(4) && use_named(window, "rank-.*|analyse-rank")) return;
  if (window.selection().lanes() && !window.selection().lanes()->ranks.empty() && dice_.one_in(6) &&
      use_named(window, "fold"))
    return;
  if (dice_.one_in(12) && interrupt_a_run(window)) return;

  const int percent = dice_.below(100);
  auto* timeline = window.findChild<QWidget*>("timeline");
  if (percent < 45) {
    while (!use_named(window, dice_.among(favourite_controls))) {
    }
  } else if (percent < 55 && timeline->isVisible()) {
    point_at(*timeline, dice_, [&] {
      if (dice_.one_in(3)) use_named(window, "clear-selection|zoom-in|undo");
      process_events();
    });
  } else if (percent < 62) {
    press_a_key(window, dice_);
  } else if (percent < 64) {
    const QSize size(400 + dice_.below(1200), 300 + dice_.below(700));
    dice_.tell(QString("resize to %1 x %2").arg(size.width()).arg(size.height()));
    window.resize(size);
  } else if (percent < 65) {
    dice_.one_in(2) ? destroy_while_busy(&window) : static_cast<void>(use_named(window, "dark-theme"));
  } else if (percent < 80) {
    trigger(*dice_.among(usable_actions(window)), dice_);
  } else if (const QList<QWidget*> widgets = usable_widgets(window); !widgets.isEmpty()) {
    use_widget(*dice_.among(widgets), dice_);
  }
}

void Walk::answer_with_a_file(QFileDialog& dialog) {
  const QString path = dialog.acceptMode() == QFileDialog::AcceptOpen ? dice_.among(files_.to_open())
                                                                      : files_.to_write(dice_.below(100));
  dice_.tell("name the file " + path);
  // Qt would ask before it replaces a file, in a loop of its own that never returns to the walk.
  dialog.setOption(QFileDialog::DontConfirmOverwrite);
  auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
  name->setText(path);
  QTest::keyClick(name, Qt::Key_Return);
}

void Walk::answer(QWidget& dialog) {
  if (auto* box = qobject_cast<QMessageBox*>(&dialog)) {
    QAbstractButton* button = box->button(QMessageBox::Discard);
    if (button == nullptr || dice_.one_in(2)) button = dice_.among(box->buttons());
    dice_.tell("answer " + button->text() + " to: " + box->text().simplified().left(70));
    button->click();
    return;
  }
  // Return in one of their fields would start a program, or make a launcher the device.
  const bool reaches_outside = dialog.findChild<QWidget*>("start-recording") != nullptr ||
                               dialog.findChild<QWidget*>("add-remote") != nullptr;
  if (reaches_outside || dice_.one_in(7)) {
    dice_.tell("close " + dialog.windowTitle());
    dialog.close();
  } else if (auto* imitate = dialog.findChild<QAbstractButton*>("imitate")) {
    // The dialog's other way would start a program.
    dice_.tell("ask for an imitation");
    imitate->click();
  } else if (auto* chooser = qobject_cast<QFileDialog*>(&dialog)) {
    answer_with_a_file(*chooser);
  } else if (auto* field = dialog.findChild<QLineEdit*>(); dialog.inherits("QInputDialog")) {
    dice_.tell("give a text for " + dialog.windowTitle());
    field->setText(dice_.among(std::array{"", "One", "<b>Two"}));
    QTest::keyClick(field, Qt::Key_Return);
  } else {
    use_widget(*dice_.among(usable_widgets(dialog)), dice_);
  }
}

}  // namespace copyscope
