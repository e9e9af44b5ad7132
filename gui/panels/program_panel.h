#pragma once

#include <QWidget>

#include "gui/state/selection.h"
#include "profiling/structure/ranges.h"

class QLabel;
class QLineEdit;
class QTreeWidget;
class QTreeWidgetItem;

namespace copyscope {

/// In place of the composer, for the trace of a program: its named ranges, to which the totals can be
/// limited, and the iteration on show.
class ProgramPanel : public QWidget {
 public:
  explicit ProgramPanel(Selection& selection);

 private:
  Subject subject_of(const QTreeWidgetItem& item) const;
  void load_ranges();
  void list_ranges();
  void mark_subject();

  Selection& selection_;
  QLabel* name_;
  QLabel* hint_;
  QLineEdit* filter_;
  QTreeWidget* list_;
  std::vector<RangeGroup> groups_;
  Job job_{"Listing the ranges"};
};

}  // namespace copyscope
