#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QLabel;
class QTreeWidget;

namespace copyscope {

/// The notes of the runs or the slide on show, to go to, reword or delete.
class NotesPanel : public QWidget {
  Q_OBJECT

 public:
  /// Each of `adders` gets a button.
  NotesPanel(Document& document, Selection& selection, const QList<std::pair<QString, QAction*>>& adders);

 signals:
  /// Its times are those of the run on that side.
  void note_chosen(const copyscope::Note& note, std::size_t side);

 private:
  void refresh();
  /// Its side and its position there. The upper run's come first.
  std::optional<std::pair<std::size_t, std::size_t>> current_note() const;
  void go_to_current();
  void reword();
  void remove();

  Document& document_;
  Selection& selection_;
  QTreeWidget* list_;
  QLabel* hint_;
};

}  // namespace copyscope
