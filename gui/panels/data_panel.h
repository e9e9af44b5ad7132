#pragma once

#include <QWidget>

#include "gui/state/search.h"
#include "profiling/analysis/breakdown.h"

class QLabel;
class QTreeWidget;

namespace copyscope {

/// The buffers of the run on show. While one is chosen, its copies and kernels are lit on the timeline.
class DataPanel : public QWidget {
 public:
  DataPanel(Selection& selection, Search& search);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  void refresh();
  void light_chosen();

  Selection& selection_;
  Search& search_;
  QLabel* hint_;
  QTreeWidget* list_;
  std::shared_ptr<const Breakdown> shown_;
  Job finder_{"Finding the buffer's work"};
};

}  // namespace copyscope
