#pragma once

#include <QWidget>

#include "gui/state/selection.h"

namespace copyscope {

/// Gives `owner` the actions that make the measured range the subject of the verdict and the findings, and
/// that go back to the whole run. Undo reverses either. Returns their buttons, which show only when they
/// apply.
QList<QWidget*> add_subject_controls(QWidget& owner, Document& document, Selection& selection);

}  // namespace copyscope
