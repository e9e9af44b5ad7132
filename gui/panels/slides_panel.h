#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QLabel;
class QTreeWidget;

namespace copyscope {

/// The session's slides, in the order in which they are presented: to show, reorder, reword or delete.
class SlidesPanel : public QWidget {
 public:
  SlidesPanel(Document& document, Selection& selection, QAction* add, QAction* update);

 private:
  void refresh();
  void move(bool down);
  void reword(const char* what, std::string NamedView::* text);
  void remove();

  Document& document_;
  Selection& selection_;
  QTreeWidget* list_;
  QLabel* hint_;
  QList<QWidget*> needing_a_slide_;
};

}  // namespace copyscope
