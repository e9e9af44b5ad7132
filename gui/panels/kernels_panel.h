#pragma once

#include <QWidget>

#include "gui/panels/kernel_model.h"
#include "gui/state/selection.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QTableView;

namespace copyscope {

/// The kernel time of the run on show, by name or by the range that launched it. Choosing a row shows its
/// longest kernel. It is filled only while it can be seen, and sorted off the window's thread.
class KernelsPanel : public QWidget {
 public:
  explicit KernelsPanel(Selection& selection);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void set_up_table();
  void refresh();
  QString summary() const;

  Selection& selection_;
  KernelModel* model_;
  QTableView* table_;
  QPushButton* by_range_;
  QLineEdit* filter_;
  QLabel* hint_;
  bool stale_ = true;
  Job job_{"Sorting the kernels"};
};

}  // namespace copyscope
