#include "gui/ranks/rank_map.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "gui/ranks/rank_painter.h"
#include "gui/ranks/rank_words.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

std::optional<std::size_t> row_of_rank(const RankChart& chart, std::optional<std::size_t> rank) {
  const auto row =
      std::ranges::find_if(chart.rows(), [&](const RankSpan& each) { return rank && each.holds(*rank); });
  return row == chart.rows().end() ? std::nullopt : std::optional<std::size_t>(row - chart.rows().begin());
}

}  // namespace

RankMap::RankMap() {
  setObjectName("rank-map");
  setAccessibleName("Ranks by iteration, and where their time went");
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
}

void RankMap::set_job(std::shared_ptr<const JobSummary> job) {
  // The same job comes anew with each subject, and its ranks stay.
  const bool has_same_ranks = job && job_ && job->ranks.size() == job_->ranks.size();
  if (!has_same_ranks) rank_.reset();
  if (!has_same_ranks || job->columns.size() != job_->columns.size()) column_.reset();
  job_ = std::move(job);
  show_ranks(has_same_ranks ? choices_.ranks : std::nullopt);
}

void RankMap::set_measure(RankMeasure measure) {
  choices_.measure = measure;
  update();
}

void RankMap::show_ranks(std::optional<RankSpan> ranks) {
  choices_.ranks = ranks;
  update();
  emit ranks_changed();
}

void RankMap::paintEvent(QPaintEvent* /*event*/) {
  if (!job_) return;
  QPainter painter(this);
  const RankChart now = chart();
  paint_ranks(painter, now, rank_);
  const std::optional<std::size_t> row = row_of_rank(now, rank_);
  if (!row || !column_) return;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(theme().text, 2));
  painter.setBrush(Qt::NoBrush);
  painter.drawRoundedRect(now.cell_box(*row, *column_).adjusted(-1, -1, 0, 0), 2, 2);
}

std::optional<RankChart::Spot> RankMap::spot_at(const QMouseEvent& event) const {
  return job_ ? chart().spot_at(event.position()) : std::nullopt;
}

void RankMap::mouseMoveEvent(QMouseEvent* event) {
  const std::optional<RankChart::Spot> spot = spot_at(*event);
  setCursor(spot ? Qt::PointingHandCursor : Qt::ArrowCursor);
  QToolTip::showText(
      event->globalPosition().toPoint(),
      spot ? "<div style='white-space:pre'>" + qt_text(spot_text(chart(), *spot)).toHtmlEscaped() + "</div>"
           : QString(),
      this);
}

void RankMap::choose(const RankChart::Spot& spot) {
  const RankChart now = chart();
  const RankSpan span = now.rows()[spot.row];
  if (!spot.column && span.size() > 1) return show_ranks(span);
  const std::size_t rank = spot.column ? now.cell(spot.row, *spot.column).rank : span.first;
  rank_ = rank;
  column_ = spot.column;
  update();
  emit rank_chosen(rank, column_ ? std::optional(job_->columns[*column_].time) : std::nullopt);
}

void RankMap::mousePressEvent(QMouseEvent* event) {
  if (const std::optional<RankChart::Spot> spot = spot_at(*event); spot && event->button() == Qt::LeftButton)
    choose(*spot);
}

void RankMap::mouseDoubleClickEvent(QMouseEvent* event) {
  // The first click may have put other ranks under the pointer.
  if (const std::optional<RankChart::Spot> spot = spot_at(*event);
      spot && spot->row == row_of_rank(chart(), rank_))
    emit rank_activated(*rank_);
}

void RankMap::keyPressEvent(QKeyEvent* event) {
  if (!job_) return QWidget::keyPressEvent(event);
  const RankChart now = chart();
  const std::optional<std::size_t> current = row_of_rank(now, rank_);
  std::size_t row = current.value_or(row_of_rank(now, job_->lead).value_or(0));
  std::size_t column = column_.value_or(0);
  const std::size_t step = current && column_ ? 1 : 0;
  switch (event->key()) {
    case Qt::Key_Up: row -= std::min(row, step); break;
    case Qt::Key_Down: row = std::min(row + step, now.rows().size() - 1); break;
    case Qt::Key_Left: column -= std::min(column, step); break;
    case Qt::Key_Right: column = std::min(column + step, job_->columns.size() - 1); break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
      if (current && now.rows()[row].size() > 1) return show_ranks(now.rows()[row]);
      if (current) emit rank_activated(*rank_);
      return;
    default: return QWidget::keyPressEvent(event);
  }
  choose({row, column});
}

}  // namespace copyscope
