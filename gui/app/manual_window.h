#pragma once

#include <QString>

class QWidget;

namespace copyscope {

/// Opens a page of the manual, such as "glossary", in a window of its own. The manual is compiled in.
void show_manual(QWidget* parent, const QString& page);

}  // namespace copyscope
