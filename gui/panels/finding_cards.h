// The parts of the findings panel.
#pragma once

#include <QWidget>

#include "gui/state/findings.h"

class QLabel;
class QPushButton;

namespace copyscope {

/// `name` ends the object names of its buttons.
QWidget* make_finding_card(Findings& findings, const Finding& finding, const QString& name);
/// For one of Advice::not_advised: the fix, and why it is not advised.
QWidget* make_refusal(Findings& findings, const Finding& finding, const QString& name);

/// A link that shows and hides `content`, which starts hidden.
QPushButton* make_unfolder(const QString& text, const QString& name, QWidget* content);
/// A paragraph of a report, which can be selected.
QLabel* make_prose(const std::string& text, const char* role = "", int pixels = 13);

}  // namespace copyscope
