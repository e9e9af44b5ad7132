#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QLabel;
class QTreeWidget;

namespace copyscope {

/// The named views and the notes of the run on show, to go to, reword or delete.
class NotesPanel : public QWidget {
  Q_OBJECT

 public:
  /// Each of `adders` gets a button.
  NotesPanel(Document& document, Selection& selection, const QList<std::pair<QString, QAction*>>& adders);

 signals:
  void view_chosen(const copyscope::NamedView& view);
  void note_chosen(const copyscope::Note& note);

 private:
  void refresh();
  /// Views come first, and then notes. -1 if there is none.
  int current_row() const;
  void go_to_current();
  void reword();
  void remove();

  Document& document_;
  Selection& selection_;
  QTreeWidget* list_;
  QLabel* hint_;
};

}  // namespace copyscope
