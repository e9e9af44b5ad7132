#pragma once

#include <QToolBar>

#include "gui/state/run_control.h"

class QLabel;
class QProgressBar;

namespace copyscope {

/// The toolbar: Run and Stop with their progress, Export, and the choice of device.
class RunBar : public QToolBar {
 public:
  /// Each action gets a button. The first is Run.
  RunBar(RunControl& control, const QList<QAction*>& actions, QMenu* export_menu,
         const QList<QAction*>& panel_actions);

 private:
  QProgressBar* progress_;
  QLabel* activity_;
};

}  // namespace copyscope
