#pragma once

#include <QObject>

#include "gui/state/recovery.h"
#include "gui/state/run_control.h"
#include "gui/state/write_queue.h"

class QMenu;

namespace copyscope {

/// New, Open, Record, Save and the recent files. Files are read and written off the window's thread, and
/// nothing replaces unsaved work without asking.
class FileActions : public QObject {
  Q_OBJECT

 public:
  /// What the window shows, to be saved with the session.
  using ViewState = std::function<void(Session&)>;

  FileActions(QWidget* window, Document& document, RunControl& control, ViewState view_state);

  void fill_menu(QMenu& menu, QMenu* export_menu);
  /// A file, a lesson or the traces of several ranks, without asking about unsaved work.
  void open(const QStringList& names);
  /// Asks about each, from the last, until one is recovered.
  void offer_recovery(std::vector<Recovery::Orphan> orphans);
  /// Does `action` once any unsaved work has been saved or given up.
  void after_saving_or_discarding(const std::function<void()>& action);
  /// All that a save writes, with what the window shows.
  Document::Snapshot snapshot() const;
  /// The file's name, or else the experiment's.
  QString document_name() const;
  /// Beside the open file, and named after it.
  QString suggested_file(const QString& ending) const;

 signals:
  void status(const QString& message);

 private:
  using Action = std::function<void()>;

  /// Notes that the user has agreed to give up the session as it is now. Call the result when a job is ready
  /// to replace it: that waits for open dialogs, asks again if there is new work, and does nothing if the
  /// user has chosen another session since.
  std::function<void(const Action& replace)> consent_to_replace();
  void record();

  void save(bool choose_file, const std::function<void()>& then = {});
  void write_session(const QString& path, const std::function<void()>& then);
  void remember(const QString& path);
  void fill_recent_menu();

  QWidget* window_;
  Document& document_;
  RunControl& control_;
  ViewState view_state_;
  QMenu* recent_menu_;
  Recovery recovery_{document_, [this] { return snapshot().session; }};
  Job recoverer_{"Reading unsaved work"};
  Job opener_{"Opening"};
  WriteQueue saver_{"Saving"};
  /// These count what the user has done, so that a job can tell what happened while it ran.
  int edits_ = 0;
  int sessions_shown_ = 0;
  int consents_ = 0;
};

}  // namespace copyscope
