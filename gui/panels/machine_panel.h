#pragma once

#include <QWidget>

#include "gui/state/run_control.h"

class QBoxLayout;
class QPushButton;

namespace copyscope {

struct Checkup;

/// What `copyscope doctor` prints. It checks the machine when it is first shown, and on request.
class MachinePanel : public QWidget {
 public:
  explicit MachinePanel(RunControl& control);
  ~MachinePanel() override { stop_.request_stop(); }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void start_check();
  void show_checkup(const Checkup& checkup);

  const RunControl& control_;
  QBoxLayout* facts_;
  QBoxLayout* advice_;
  QPushButton* again_;
  bool checked_ = false;
  std::stop_source stop_;
  Job job_;
};

}  // namespace copyscope
