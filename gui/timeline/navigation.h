#pragma once

#include <QAction>

#include "gui/state/selection.h"

namespace copyscope {

class TimelinePlot;

/// Where a key works.
enum class Reach {
  Window,    ///< Unless a text field has the focus.
  Timeline,  ///< For keys that lists and buttons need too.
};

/// An action of `owner`, which appears in its actions().
QAction* add_key(QWidget& owner, const QString& text, const char* name, const QList<QKeySequence>& keys,
                 const std::function<void()>& act, Reach reach = Reach::Window);
void add_separator(QWidget& owner);

/// Gives the plot the actions that move the view and the selection.
void add_navigation(TimelinePlot& plot, Selection& selection);

}  // namespace copyscope
