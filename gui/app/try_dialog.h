#pragma once

#include <QDialog>

#include "engine/app/use_cases/try_program.h"
#include "gui/state/job.h"

class QLabel;
class QProgressBar;

namespace copyscope {

/// Asks for the command of a recorded program, and then runs it with and without fixes. Nothing of a session
/// goes into the command, and nothing runs until the user presses the button.
class TryDialog : public QDialog {
  Q_OBJECT

 public:
  /// `recorded` is the name of the run whose findings have these rules. `via` is a launcher, or empty.
  TryDialog(QWidget* parent, const std::string& recorded, std::vector<std::string> rules, const QString& via);
  ~TryDialog() override { stop_.request_stop(); }

  /// While the program runs, this only stops it.
  void reject() override;

 signals:
  void tried(const copyscope::Session& before_and_after);
  void imitation_wanted();

 private:
  void start();
  void show_state(const QString& message, bool bad);

  TryRequest request_;
  QWidget* form_;
  QLabel* state_;
  QProgressBar* progress_;
  QPushButton* imitate_;
  QPushButton* close_;
  QPushButton* start_;
  std::stop_source stop_;
  Job job_;
};

}  // namespace copyscope
