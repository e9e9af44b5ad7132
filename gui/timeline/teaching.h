#pragma once

#include <QElapsedTimer>
#include <QTimer>
#include <QWidget>

#include "gui/state/selection.h"

namespace copyscope {

class TimelinePlot;

/// Adding notes, arrows, ranges and named views to the run on show, and playing it. It is never seen: it is a
/// widget so that its actions() can be listed in a menu.
class Teaching : public QWidget {
  Q_OBJECT
 public:
  Teaching(TimelinePlot& plot, Document& document, Selection& selection);

  /// Asks for its text, and adds it.
  void add_note(Note note);
  void show_view(const NamedView& view);
  /// Stops playing, or gives up an arrow. Returns whether there was anything to stop.
  bool cancel();

 signals:
  void view_shown(const QString& name);

 private:
  bool has_run() const { return selection_.lanes() != nullptr; }
  /// A note that points at the selection, or else at the middle of the view.
  Note here() const;
  void mark();
  void start_or_end_arrow();
  void name_view();
  void step_view(bool forward);
  void toggle_playing();
  void move_cursor(double share_of_view);

  TimelinePlot& plot_;
  Document& document_;
  Selection& selection_;
  std::optional<Note> arrow_start_;
  std::optional<std::size_t> shown_view_;
  QTimer player_;
  QElapsedTimer since_last_move_;
};

}  // namespace copyscope
