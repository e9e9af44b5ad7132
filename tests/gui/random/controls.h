// Finds the controls that a user could reach, and uses them at random. It knows them only by their Qt
// classes, so a new control is covered without a change here.
#pragma once

#include <QAction>
#include <QWidget>

#include "tests/gui/random/dice.h"

namespace copyscope {

/// Both leave out whatever would start a program, a launcher or a calibration.
QList<QAction*> usable_actions(const QWidget& root);
QList<QWidget*> usable_widgets(const QWidget& root);

void trigger(QAction& action, Dice& dice);
/// Clicks a button, chooses from a list, types in a field, or points at anything else.
void use_widget(QWidget& widget, Dice& dice);
/// A click, a drag, a turn of the wheel or a move. `in_mid_drag` is called while a button is held.
void point_at(QWidget& widget, Dice& dice, const std::function<void()>& in_mid_drag = [] {});
/// To whatever has the focus in that window.
void press_a_key(QWidget& window, Dice& dice);

}  // namespace copyscope
