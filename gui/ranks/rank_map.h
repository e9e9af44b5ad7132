#pragma once

#include <QWidget>

#include "gui/ranks/rank_chart.h"

namespace copyscope {

/// A RankChart on the screen. It turns the pointer and the arrow keys into signals, whose ranks are positions
/// among the job's.
class RankMap : public QWidget {
  Q_OBJECT

 public:
  RankMap();

  /// With null, it is blank.
  void set_job(std::shared_ptr<const JobSummary> job);
  const RankChoices& choices() const { return choices_; }
  void set_measure(RankMeasure measure);
  void show_ranks(std::optional<RankSpan> ranks);
  /// There must be a job.
  RankChart chart() const { return {*job_, choices_, rect()}; }

 signals:
  /// With the time of the cell, if one was chosen.
  void rank_chosen(std::size_t rank, std::optional<copyscope::Interval> time);
  void rank_activated(std::size_t rank);
  void ranks_changed();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  std::optional<RankChart::Spot> spot_at(const QMouseEvent& event) const;
  void choose(const RankChart::Spot& spot);

  std::shared_ptr<const JobSummary> job_;
  RankChoices choices_;
  std::optional<std::size_t> rank_;  ///< That was chosen last.
  std::optional<std::size_t> column_;
};

}  // namespace copyscope
