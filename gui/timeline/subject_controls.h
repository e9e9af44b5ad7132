#pragma once

#include <QWidget>

#include "gui/state/selection.h"

namespace copyscope {

class TimelinePlot;

/// Gives `owner` the actions that make the measured range or a track's rank the subject of the verdict and
/// the findings, and that go back to the whole run. Undo reverses each. Returns the buttons for the range,
/// which show only when they apply.
QList<QWidget*> add_subject_controls(TimelinePlot& owner, Document& document, Selection& selection);

}  // namespace copyscope
