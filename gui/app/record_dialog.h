#pragma once

#include <QDialog>
#include <QFile>
#include <QTimer>

#include "engine/app/use_cases/record_program.h"
#include "gui/state/job.h"
#include "profiling/base/files.h"

class QCheckBox;
class QLabel;
class QPlainTextEdit;

namespace copyscope {

/// Asks what to record, runs it while showing its output, and reads the recording.
class RecordDialog : public QDialog {
  Q_OBJECT

 public:
  /// `via` is a launcher, or empty for this machine.
  RecordDialog(QWidget* parent, const QString& via);
  ~RecordDialog() override;

  /// While the program runs or its recording is read, this only stops that.
  void reject() override;

 signals:
  /// The dialog stays open if the recording has no GPU work, with the reason and the output.
  void recorded(const copyscope::Sweep& sweep);

 private:
  QWidget* make_form();
  RecordRequest request() const;
  void start();
  void watch();
  void show_state(const QString& message, bool bad);

  QString via_;
  QWidget* form_;
  QPlainTextEdit* output_;
  QLabel* state_;
  QPushButton* start_;
  QPushButton* close_;
  std::unique_ptr<TemporaryFolder> log_folder_;
  std::shared_ptr<SpoolFolder> spools_;
  std::shared_ptr<Recording> program_;
  bool interrupted_ = false;
  QFile log_;
  QTimer watcher_;
  Job reader_{"Reading the recording"};
};

}  // namespace copyscope
