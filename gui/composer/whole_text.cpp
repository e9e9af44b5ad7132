#include "gui/composer/whole_text.h"

#include <QEvent>
#include <QLineEdit>
#include <QStyleOptionFrame>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

WholeText::WholeText(QLineEdit& entry) : entry_(entry) {
  setObjectName("whole-text");
  setTextFormat(Qt::PlainText);
  setWordWrap(true);
  setFont(ui_font(12));
  setProperty("role", "muted");
  setAlignment(Qt::AlignRight);
  QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  policy.setHeightForWidth(true);
  setSizePolicy(policy);
  hide();
  entry.installEventFilter(this);
  connect(&entry, &QLineEdit::textChanged, this, &WholeText::follow_entry);
}

bool WholeText::eventFilter(QObject* /*watched*/, QEvent* event) {
  // A resize comes in the midst of a layout, which must end before another line is added to it.
  if (event->type() == QEvent::Resize || event->type() == QEvent::Show)
    QMetaObject::invokeMethod(this, &WholeText::follow_entry, Qt::QueuedConnection);
  return false;
}

void WholeText::follow_entry() {
  // QLineEdit keeps this many pixels free within its frame.
  constexpr int inner_margins = 4;
  QStyleOptionFrame frame;
  frame.initFrom(&entry_);
  const int room = entry_.style()->subElementRect(QStyle::SE_LineEditContents, &frame, &entry_).width();
  const QString text = entry_.text();
  const bool is_cut =
      entry_.isVisible() && entry_.fontMetrics().horizontalAdvance(text) > room - inner_margins;
  setText(with_whole_figures(text));
  setVisible(is_cut);
}

}  // namespace copyscope
