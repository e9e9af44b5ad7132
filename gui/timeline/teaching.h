#pragma once

#include <QElapsedTimer>
#include <QTimer>
#include <QWidget>

#include "gui/state/selection.h"

namespace copyscope {

class TimelinePlot;

/// Adding notes, arrows, ranges and slides to the run on show, and playing it. It is never seen: it is a
/// widget so that its actions() can be listed in a menu.
class Teaching : public QWidget {
  Q_OBJECT
 public:
  Teaching(TimelinePlot& plot, Document& document, Selection& selection);

  /// Asks for its text, and adds it.
  void add_note(Note note);
  /// Stops playing, or gives up an arrow. Returns whether there was anything to stop.
  bool cancel();

 private:
  bool has_run() const { return selection_.lanes() != nullptr; }
  /// A note that points at the selection, or else at the middle of the view.
  Note here() const;
  void mark();
  void start_or_end_arrow();
  /// What is on show, as a slide with no name. Nothing if it cannot be kept now.
  std::optional<NamedView> capture();
  void add_slide();
  void update_slide();
  void step_slide(bool forward);
  void toggle_playing();
  void move_cursor(double share_of_view);

  TimelinePlot& plot_;
  Document& document_;
  Selection& selection_;
  std::optional<Note> arrow_start_;
  std::optional<std::size_t> last_slide_;  ///< Its place in the list.
  QTimer player_;
  QElapsedTimer since_last_move_;
};

}  // namespace copyscope
