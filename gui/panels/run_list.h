#pragma once

#include <QWidget>

#include "gui/state/run_control.h"
#include "gui/state/selection.h"

class QComboBox;
class QToolButton;
class QTreeWidget;

namespace copyscope {

/// The runs of the sweep on show, fastest first, and the choice among the session's sweeps.
class RunList : public QWidget {
 public:
  RunList(Document& document, Selection& selection, const RunControl& control);

 private:
  void add_sweep_actions(const RunControl& control);
  void refresh();
  void mark_current();

  Document& document_;
  Selection& selection_;
  QComboBox* sweeps_;
  QToolButton* more_;
  QTreeWidget* runs_;
  std::optional<std::size_t> listed_sweep_;
};

}  // namespace copyscope
