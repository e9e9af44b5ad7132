// "Where the time went": one bar whose parts add up to the run.
#pragma once

#include <QWidget>

#include "gui/state/selection.h"
#include "gui/timeline/legend.h"

namespace copyscope {

/// `whole` is the time that the area's width stands for, so that two bars can share a scale.
void paint_budget(QPainter& painter, const QRectF& area, const TimeBudget& budget, Nanoseconds whole);
/// Each share with its percentage.
Legend budget_legend(const TimeBudget& budget, int width);

/// Whose time a device's bar is, in few words: "rank 3", "GPU 1", "shared GPU 0". Empty if there is only one
/// that it could be.
std::string budget_owner(const Run& run, std::uint32_t device);
/// The label of a run's bar, for that owner: "Where the time went", "Time in the loop", "Time of rank 3".
std::string budget_label(const Run& run, const std::string& owner);

/// For the main device of the run on show or, if there is one, of the measured range. A click on a cause
/// of idleness goes to the gap that has most of it.
class BudgetBar : public QWidget {
  Q_OBJECT
 public:
  explicit BudgetBar(Selection& selection);

  void set_scale(double scale);
  /// Null if there is nothing to show.
  const TimeBudget* budget() const;
  /// In the order of shares_to_show.
  std::vector<QRectF> boxes() const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  QRectF bar() const;
  std::optional<TimeShare> share_at(QPointF position) const;

  Selection& selection_;
  double scale_ = 1;
};

}  // namespace copyscope
