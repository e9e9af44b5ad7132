#pragma once

#include <QFrame>

#include "gui/composer/field_form.h"
#include "gui/state/draft.h"
#include "profiling/analysis/tracks.h"

class QBoxLayout;

namespace copyscope {

/// One step in the composer: a line that describes it and, while it is open, its fields. A block's card holds
/// the cards of its steps.
class StepCard : public QFrame {
  Q_OBJECT

 public:
  StepCard(Draft& draft, StepPath path, bool open, bool folded);

  const StepPath& path() const { return path_; }
  StepKind kind() const { return kind_; }
  bool is_open() const { return open_; }
  bool is_folded() const { return folded_; }
  /// Where a block's inner cards go. Null for other steps, and while it is folded.
  QBoxLayout* inner() const { return inner_; }
  /// The line that describes it, in its own coordinates.
  QRect header() const;

  /// Shows the draft's step and its mistakes.
  void refresh();

 signals:
  void clicked();
  /// Positions are on the screen.
  void dragged(QPoint position);
  void dropped(QPoint position);
  void move_requested(bool down);
  void duplicate_requested();
  void remove_requested();
  void fold_requested();
  void menu_requested(QPoint position);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QLayout* make_buttons();

  Draft& draft_;
  StepPath path_;
  StepKind kind_;
  bool open_;
  bool folded_;
  QLabel* title_;
  QLabel* problem_;
  QBoxLayout* inner_ = nullptr;
  FieldForm* form_ = nullptr;
  LaneKind ink_ = LaneKind::Call;
  bool mistaken_ = false;
  std::optional<QPoint> pressed_at_;
  bool dragging_ = false;
};

}  // namespace copyscope
