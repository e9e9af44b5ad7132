#include "tests/gui/random/controls.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPointer>
#include <QPushButton>
#include <QSplitterHandle>
#include <QTabBar>
#include <QTest>

namespace copyscope {
namespace {

bool starts_something_outside(const QObject& control) {
  return QStringList{"start-recording", "add-remote", "calibrate", "calibrate-button"}.contains(
      control.objectName());
}

QString name_of_control(const QObject& control) {
  if (!control.objectName().isEmpty()) return control.objectName();
  const QString text = control.property("text").toString();
  return text.isEmpty() ? control.metaObject()->className() : text.left(40);
}

/// A menu is closed until it is used, so it counts as being where its parent is.
bool is_on_screen(const QObject* holder) {
  if (qobject_cast<const QMenu*>(holder) != nullptr) return is_on_screen(holder->parent());
  const auto* widget = qobject_cast<const QWidget*>(holder);
  return widget != nullptr && widget->isVisible();
}

bool is_a_control(const QWidget* widget) {
  // The actions of a button's menu are found as actions.
  if (const auto* button = qobject_cast<const QPushButton*>(widget)) return button->menu() == nullptr;
  for (const char* kind :
       {"QAbstractButton", "QAbstractSlider", "QHeaderView", "QSplitterHandle", "QCustomPlot"}) {
    if (widget->inherits(kind)) return true;
  }
  return widget->focusPolicy() != Qt::NoFocus || widget->hasMouseTracking();
}

QPoint point_in(const QWidget& widget, Dice& dice) {
  return {dice.below(widget.width()), dice.below(widget.height())};
}

Qt::KeyboardModifiers some_modifier(Dice& dice) {
  return dice.among(std::array{Qt::NoModifier, Qt::NoModifier, Qt::ControlModifier, Qt::ShiftModifier});
}

/// Values, searches and names, of which each is a mistake in most fields.
QString some_text(Dice& dice) {
  return dice.among(std::array{"",         "0",          "1",       "3",     "-1",     "4 KiB",  "1 MiB",
                               "1, 2",     "1 .. 4, +1", "$chunk",  "10 us", "pinned", "device", "upload",
                               "stream 2", ">1 MiB",     "-kernel", "in",    "<b>&%1", "1e99"});
}

void choose_from(QComboBox& list, Dice& dice) {
  const int row = dice.below(list.count());
  if (list.count() == 0 || !list.model()->flags(list.model()->index(row, 0)).testFlag(Qt::ItemIsEnabled))
    return;
  const QString text = list.itemText(row);
  dice.tell("choose \"" + text + "\" in " + name_of_control(list));
  list.setCurrentIndex(row);
  emit list.activated(row);
  emit list.textActivated(text);
}

void type_in(QWidget& field, Dice& dice) {
  const QString text = some_text(dice);
  dice.tell("type \"" + text + "\" in " + name_of_control(field));
  field.setFocus();
  if (auto* line = qobject_cast<QLineEdit*>(&field)) line->selectAll();
  QTest::keyClick(&field, Qt::Key_Delete);
  QTest::keyClicks(&field, text);
  if (dice.one_in(3)) QTest::keyClick(&field, Qt::Key_Return);
}

void click_a_row(QAbstractItemView& view, Dice& dice) {
  const int row = dice.below(view.model()->rowCount());
  const QModelIndex cell = view.model()->index(row, 0);
  const Qt::KeyboardModifiers modifier = some_modifier(dice);
  dice.tell(QString("click row %1 of %2 with modifiers %3")
                .arg(row)
                .arg(name_of_control(view))
                .arg(modifier.toInt(), 0, 16));
  if (cell.isValid()) view.scrollTo(cell);
  const QPoint place = view.visualRect(cell).center();
  view.setFocus();
  QTest::mouseClick(view.viewport(), Qt::LeftButton, modifier, place);
  if (!view.isVisible() || QApplication::activeModalWidget() != nullptr || !dice.one_in(5)) return;
  dice.tell("click it twice");
  QTest::mouseDClick(view.viewport(), Qt::LeftButton, modifier, place);
  QTest::mouseRelease(view.viewport(), Qt::LeftButton, modifier, place);
}

void move_pointer(QWidget& widget, QPoint to, Qt::MouseButtons held, Qt::KeyboardModifiers modifier) {
  QMouseEvent move(QEvent::MouseMove, to, widget.mapToGlobal(to), Qt::NoButton, held, modifier);
  QApplication::sendEvent(&widget, &move);
}

}  // namespace

QList<QAction*> usable_actions(const QWidget& root) {
  QList<QAction*> actions = root.findChildren<QAction*>();
  actions.removeIf([](const QAction* action) {
    return !action->isEnabled() || !action->isVisible() || action->isSeparator() ||
           action->menu() != nullptr || starts_something_outside(*action) ||
           std::ranges::none_of(action->associatedObjects(), is_on_screen);
  });
  return actions;
}

QList<QWidget*> usable_widgets(const QWidget& root) {
  QList<QWidget*> widgets = root.findChildren<QWidget*>();
  widgets.removeIf([&](const QWidget* widget) {
    return !widget->isVisible() || !widget->isEnabled() || widget->window() != root.window() ||
           widget->inherits("QMenuBar") || starts_something_outside(*widget) || !is_a_control(widget);
  });
  return widgets;
}

void trigger(QAction& action, Dice& dice) {
  dice.tell("trigger " + name_of_control(action));
  action.trigger();
}

void use_widget(QWidget& widget, Dice& dice) {
  if (auto* button = qobject_cast<QAbstractButton*>(&widget)) {
    dice.tell("click " + name_of_control(widget));
    if ((button->focusPolicy() & Qt::ClickFocus) != 0) button->setFocus();
    button->click();
  } else if (auto* list = qobject_cast<QComboBox*>(&widget)) {
    choose_from(*list, dice);
  } else if (widget.inherits("QLineEdit") || widget.inherits("QPlainTextEdit")) {
    type_in(widget, dice);
  } else if (auto* view = qobject_cast<QAbstractItemView*>(&widget)) {
    widget.inherits("QHeaderView") ? point_at(*view->viewport(), dice) : click_a_row(*view, dice);
  } else {
    point_at(widget, dice);
  }
}

void point_at(QWidget& widget, Dice& dice, const std::function<void()>& in_mid_drag) {
  const QPoint from = point_in(widget, dice);
  const Qt::KeyboardModifiers modifier = some_modifier(dice);
  const std::string_view gesture = dice.among(
      std::array{"click", "click", "right-click", "double-click", "drag", "drag", "wheel", "hover"});
  dice.tell(QString("%1 at %2, %3 of %4 with modifiers %5")
                .arg(QString::fromStdString(std::string(gesture)))
                .arg(from.x())
                .arg(from.y())
                .arg(name_of_control(widget))
                .arg(modifier.toInt(), 0, 16));
  if (gesture == "hover") return move_pointer(widget, from, Qt::NoButton, modifier);
  if (gesture == "wheel") {
    QWheelEvent turn(from, widget.mapToGlobal(from), {}, {0, 120 * (dice.below(41) - 10)}, Qt::NoButton,
                     modifier, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&widget, &turn);
    return;
  }
  const Qt::MouseButton button = gesture == "right-click" ? Qt::RightButton : Qt::LeftButton;
  const QPointer<QWidget> alive(&widget);
  QPoint to = from;
  gesture == "double-click" ? QTest::mouseDClick(&widget, button, modifier, from)
                            : QTest::mousePress(&widget, button, modifier, from);
  if (gesture == "drag") {
    // A drag may leave the widget that it began in.
    to += QPoint(dice.below(601) - 300, dice.below(201) - 100);
    move_pointer(widget, to, button, modifier);
    in_mid_drag();
  }
  if (alive) QTest::mouseRelease(&widget, button, modifier, to);
}

void press_a_key(QWidget& window, Dice& dice) {
  QWidget* focus = window.focusWidget();
  if (focus == nullptr || !focus->isVisible()) focus = &window;
  const Qt::Key key = dice.among(std::array{Qt::Key_Up, Qt::Key_Down, Qt::Key_Left, Qt::Key_Right,
                                            Qt::Key_Return, Qt::Key_Space, Qt::Key_Delete, Qt::Key_Escape,
                                            Qt::Key_Tab, Qt::Key_PageDown, Qt::Key_End});
  const Qt::KeyboardModifiers modifier = dice.one_in(6) ? Qt::AltModifier : some_modifier(dice);
  dice.tell("press " + QKeySequence(QKeyCombination(modifier, key)).toString() + " in " +
            name_of_control(*focus));
  QTest::keyClick(focus, key, modifier);
}

}  // namespace copyscope
