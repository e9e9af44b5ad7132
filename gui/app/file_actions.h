#pragma once

#include <QObject>

#include "gui/state/recovery.h"
#include "gui/state/run_control.h"

class QMenu;

namespace copyscope {

/// New, Open, Record, Save and the recent files. Files are read and written off the window's thread, and
/// nothing replaces unsaved work without asking.
class FileActions : public QObject {
  Q_OBJECT

 public:
  /// What the window shows, to be saved with the session.
  using ViewState = std::function<std::map<std::string, std::string>()>;

  FileActions(QWidget* window, Document& document, RunControl& control, ViewState view_state);

  void fill_menu(QMenu& menu, QMenu* export_menu);
  /// A file, a lesson or the traces of several ranks, without asking about unsaved work.
  void open(const QStringList& names);
  /// Asks about each, from the last, until one is recovered.
  void offer_recovery(std::vector<Recovery::Orphan> orphans);
  /// Does `action` once any unsaved work has been saved or given up.
  void after_saving_or_discarding(const std::function<void()>& action);
  /// The file's name, or else the experiment's.
  QString document_name() const;
  /// Beside the open file, and named after it.
  QString suggested_file(const QString& ending) const;

 signals:
  void status(const QString& message);

 private:
  void record();
  Document::Snapshot snapshot() const;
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
  Job saver_{"Saving", Job::Unwanted::Finishes};
};

}  // namespace copyscope
