#pragma once

#include "gui/theme/plots.h"
#include "gui/timeline/scene_painter.h"
#include "gui/timeline/timeline_plottable.h"

namespace copyscope {

/// A scene on the screen: it owns what is in view and the history of that, and turns the pointer's gestures
/// into signals. It knows nothing of sessions.
class TimelinePlot : public ThemedPlot {
  Q_OBJECT

 public:
  TimelinePlot();

  const Scene& scene() const { return timeline_->scene; }
  Frame frame() const { return timeline_->frame(); }
  Viewport view() const { return frame().view(); }
  /// Changes the scene and redraws it.
  void edit(const std::function<void(Scene&)>& change);
  void set_scale(double scale);
  double scale() const { return timeline_->scale; }

  /// These can be undone by go_back. Those that come in quick succession are undone together.
  void show_range(double start, double end);
  void show_all();
  /// As a step of its own.
  void jump_to(Interval time);
  /// By `factor` around the selection if it is in view, or else the middle.
  void zoom(double factor);
  /// By a share of the view.
  void pan(double share);
  void fit(Interval time);
  /// If the item is out of view, pans and scrolls to it, and unfolds its rank.
  void reveal(const Pick& pick);
  /// Scrolls to a rank of a pane, by its position. If it has to `unfold` it, it folds the one that it last
  /// unfolded, so that looking at rank after rank does not leave them all open.
  void reveal_rank(std::size_t pane, std::size_t rank, bool unfold);
  void go_back();
  void forget_history() { history_.clear(); }

  void set_scroll(int pixels);
  void scroll_to(const PlacedTrack& placed);
  void toggle_folded(const std::string& key);
  void toggle_pinned(const std::string& key);

 signals:
  void picked(const std::optional<copyscope::Pick>& pick);
  void measured(const std::optional<copyscope::Interval>& range);
  void arrow_drawn(const copyscope::Note& arrow);
  /// A label of that pane was dragged to this time on the axis.
  void label_moved(std::size_t pane, std::size_t note, copyscope::Nanoseconds time);
  /// With a note that points at where the user clicked.
  void menu_requested(QPoint screen_position, const copyscope::Note& here);
  /// The range, the tracks or the scroll position may have changed.
  void view_changed();

 protected:
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void rebuild() override;

 private:
  struct Drag {
    enum class Does { Measure, Pan, DrawArrow, MoveLabel };

    Does does = Does::Measure;
    QPointF from;
    Note anchor;
    Viewport view;
    int scroll = 0;
    bool moved = false;
    std::optional<NoteLabel> label{};
  };

  void show_view(const Viewport& wanted, bool gradual);
  QPointF position_of(const QSinglePointEvent* event) const { return event->position() / scale(); }
  Note anchor_at(QPointF position) const;
  void drag_to(QPointF position);
  void click_at(QPointF position);
  void hover_at(std::optional<QPointF> position, QPoint screen_position = {});

  TimelinePlottable* timeline_;
  std::optional<Drag> drag_;
  std::string unfolded_unasked_;  ///< The key of a rank's track.
  std::vector<Viewport> history_;
  QElapsedTimer since_gradual_move_;
};

}  // namespace copyscope
