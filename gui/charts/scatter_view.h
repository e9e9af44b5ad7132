#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QLabel;

namespace copyscope {

class ScatterChart;

/// The scatter of the run on show. It is worked out only while it can be seen.
class ScatterView : public QWidget {
 public:
  explicit ScatterView(Selection& selection);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  void show_pick();

  Selection& selection_;
  ScatterChart* chart_;
  QLabel* hint_;
  bool stale_ = true;
  Job job_{"Gathering the copies"};
};

}  // namespace copyscope
