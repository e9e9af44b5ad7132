// Drives the real window with mouse and keys.
#pragma once

#include <QAbstractButton>
#include <QAction>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QSettings>
#include <QTest>
#include <QTreeWidget>

#include "gui/app/main_window.h"
#include "tests/support/support.h"

namespace copyscope {

class Window : public testing::Test {
 protected:
  void SetUp() override {
    // On the small screen of the tests it starts maximized, and would shrink whenever it could.
    window.setWindowState(Qt::WindowNoState);
    window.resize(1600, 960);
    window.show();
    focus_window();
    wait_for([&] { return find<QComboBox>("device")->count() > 1 && !window.selection().loading(); });
    arrange();
  }

  /// Most tests are about one run with all its tracks, and read the tabs and the totals.
  virtual void arrange() {
    show_alone(*window.selection().sweep()->fastest());
    choose("lower-panel");
    click("show-totals");
  }

  /// Waits until no job is under way.
  static void settle() {
    wait_for([] { return Job::under_way().empty(); });
  }

  void show_alone(std::size_t run) {
    window.selection().compare_with(std::nullopt);
    window.selection().show_run({0, run});
    click("tracks-both");
    wait_for([&] { return !window.selection().loading(); });
    choose("show-all");
  }

  /// What the first mark of an error or a warning in the composer says.
  std::string first_problem() const { return find<QLabel>("problem")->accessibleDescription().toStdString(); }

  void focus_window() {
    window.activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
  }

  static void wait_for(const std::function<bool()>& condition) {
    constexpr int patience = 120'000;
    if (!QTest::qWaitFor(condition, patience)) throw std::runtime_error("waited in vain");
    QTest::qWait(1);
  }

  /// The widget of that name that is on screen, or null.
  template <class Widget>
  Widget* showing(const QString& name = {}) const {
    QCoreApplication::processEvents();
    for (Widget* widget : window.findChildren<Widget*>(name)) {
      if (widget->isVisible()) return widget;
    }
    return nullptr;
  }

  template <class Widget>
  Widget* find(const QString& name = {}) const {
    auto* widget = showing<Widget>(name);
    if (widget == nullptr) throw std::runtime_error("nothing on screen is called " + name.toStdString());
    return widget;
  }

  std::string text_of(const QString& label) const { return find<QLabel>(label)->text().toStdString(); }
  void click(const QString& button) const {
    QTest::mouseClick(find<QAbstractButton>(button), Qt::LeftButton);
  }
  void click_card(const QString& card) const {
    QTest::mouseClick(find<QWidget>(card), Qt::LeftButton, {}, {40, 12});
  }
  void choose(const QString& action) const { window.findChild<QAction*>(action)->trigger(); }

  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    focus_window();
    QTest::keyClick(QApplication::focusWidget() == nullptr ? &window : QApplication::focusWidget(), key,
                    modifiers);
  }

  /// Replaces what a field says.
  void type(const QString& field, const QString& text) const {
    auto* widget = find<QWidget>(field);
    widget->setFocus();
    QTest::keyClick(widget, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(widget, Qt::Key_Backspace);
    QTest::keyClicks(widget, text);
  }

  void pick(const QString& list, const QString& text) const {
    auto* box = find<QComboBox>(list);
    box->setFocus();
    ASSERT_GE(box->findText(text), 0) << text.toStdString();
    while (box->currentText() != text)
      QTest::keyClick(box, box->findText(text) < box->currentIndex() ? Qt::Key_Up : Qt::Key_Down);
  }

  void name_file(const std::string& path) const {
    auto* name = find<QFileDialog>()->findChild<QLineEdit*>("fileNameEdit");
    name->setText(QString::fromStdString(path));
    QTest::keyClick(name, Qt::Key_Return);
  }

  /// Returns what the box said.
  std::string answer(QMessageBox::StandardButton button) const {
    wait_for([&] { return showing<QMessageBox>() != nullptr; });
    auto* box = find<QMessageBox>();
    std::string text = box->text().toStdString();
    QTest::mouseClick(box->button(button), Qt::LeftButton);
    return text;
  }

  void run_to_the_end() {
    click("run-button");
    wait_for([&] { return !window.control().running() && !window.selection().loading(); });
    wait_for([&] {
      return find<QTreeWidget>("runs")->topLevelItemCount() == std::ssize(window.selection().sweep()->runs);
    });
  }

  void wait_for_file(const std::string& path) const {
    wait_for([&] { return text_of("status-message").ends_with(path); });
  }

  const Experiment& experiment() { return window.document().draft().experiment(); }

  void TearDown() override { QSettings().clear(); }

  Scratch scratch;
  MainWindow window;
};

}  // namespace copyscope
