#pragma once

#include <QWidget>

#include "gui/state/selection.h"
#include "profiling/analysis/program_summary.h"

class QBoxLayout;

namespace copyscope {

/// What the iteration on show spent more time on than the typical one, with links to those events.
class IterationPanel : public QWidget {
 public:
  explicit IterationPanel(Selection& selection);

 private:
  void refresh();
  void list_differences(const std::vector<IterationDifference>& differences);

  Selection& selection_;
  QBoxLayout* column_;
  Job job_{"Comparing iterations"};
};

}  // namespace copyscope
