#pragma once

#include <QTimer>

#include "engine/app/use_cases/open.h"
#include "gui/state/draft.h"
#include "profiling/base/files.h"

namespace copyscope {

/// Whether it is a program's trace, and has no experiment.
inline bool holds_only_a_program(const Session& session) {
  return session.experiment.empty() && !session.sweeps.empty() && session.sweeps.front().experiment.empty();
}

/// The open session: its draft, its results, its file, and whether anything is unsaved.
class Document : public QObject {
  Q_OBJECT

 public:
  Document();

  Draft& draft() { return draft_; }
  /// Its `experiment` is out of date; see snapshot.
  const Session& session() const { return session_; }
  /// Empty until it is saved as a session.
  const QString& path() const { return path_; }
  /// What it was opened from, if that was an experiment file or a trace.
  const QString& origin() const { return origin_; }
  bool modified() const;
  /// Whether its file is no longer the one that was opened or saved here.
  bool changed_elsewhere() const;
  const FileStamp& stamp() const { return stamp_; }
  bool is_of_a_program() const { return holds_only_a_program(session_); }

  /// `path` is the file that it came from, if any.
  void reset(Opened opened, const QString& path);

  void add_sweep(Sweep sweep);
  /// While runs are being added to the last sweep, no other sweep may be added.
  bool is_receiving_runs() const { return is_receiving_runs_; }
  void set_receiving_runs(bool receiving) { is_receiving_runs_ = receiving; }
  /// To the last sweep.
  void add_run(Run run);
  void remove_sweep(std::size_t index);
  /// Changes a run's notes and views, as one step of the draft's history. The run must have a trace.
  void edit_markup(RunIndex index, const QString& what, const std::function<void(Markup&)>& change);

  /// All that a save writes. It shares the events, so it is cheap, and any thread may have it.
  struct Snapshot {
    Session session;
    Experiment experiment;
    int results_revision = 0;
  };
  Snapshot snapshot() const;
  /// What has changed since the snapshot stays unsaved.
  void mark_saved(const Snapshot& saved, const QString& path);

 signals:
  /// Another session was opened.
  void was_reset();
  void sweep_removed();
  void markup_changed(copyscope::RunIndex run, bool only_slides);
  /// Sweeps or runs came or went. When runs come fast, this is sent once for several.
  void results_changed();
  /// The path or `modified` may have changed.
  void file_changed();

 private:
  class MarkupEdit;

  void note_new_results();

  Draft draft_;
  Session session_;
  QString path_;
  FileStamp stamp_;
  QString origin_;
  Experiment saved_experiment_;
  bool is_receiving_runs_ = false;
  int results_revision_ = 0;
  int saved_results_revision_ = 0;
  QTimer results_timer_;
};

}  // namespace copyscope
