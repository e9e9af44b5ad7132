// The terms of docs/glossary.md, which explain themselves wherever the window uses them.
#pragma once

#include <QObject>

namespace copyscope {

/// A line for each of the first few terms that a text uses, with what it means. Empty if it uses none.
QString terms_in(const QString& text);

/// From now on, a label inside `window` that has no tooltip of its own shows that of its terms.
void explain_terms_on_hover(QWidget& window);

}  // namespace copyscope
