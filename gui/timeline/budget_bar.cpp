#include "gui/timeline/budget_bar.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "engine/app/report/facts.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/program_report.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/frame.h"
#include "gui/timeline/shapes.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr int budget_bar_height = 24;

std::vector<QRectF> share_boxes(const QRectF& area, const TimeBudget& budget, Nanoseconds whole) {
  std::vector<QRectF> boxes;
  double left = area.left();
  for (const TimeShare& share : shares_to_show(budget))
    left =
        boxes.emplace_back(left, area.top(), area.width() * ratio(share.time, whole), area.height()).right();
  return boxes;
}

QString share_percent(const TimeShare& share, const TimeBudget& budget) {
  return qt_text(format_percent(ratio(share.time, budget.total())));
}

}  // namespace

void paint_budget(QPainter& painter, const QRectF& area, const TimeBudget& budget, Nanoseconds whole) {
  const std::vector<TimeShare> shares = shares_to_show(budget);
  const std::vector<QRectF> boxes = share_boxes(area, budget, whole);
  const QFont font = ui_font(11);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const QColor ink = theme().ink(shares[i].cause);
    const QRectF box = boxes[i].adjusted(0, 0, boxes[i].width() > 3 ? -1 : 0, 0);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(outline_if_pale(ink));
    painter.setBrush(ink);
    painter.drawRoundedRect(box, 2, 2);
    if (shares[i].cause == Cause::Communication && theme().look == Look::Greyscale)
      paint_collective_outline(painter, box);
    const QString percent = share_percent(shares[i], budget);
    const QString title = qt_text(cause_title(shares[i])) + ' ' + percent;
    for (const QString& text : {is_idle(shares[i].cause) ? "GPU idle: " + title : title, title, percent}) {
      if (QFontMetricsF(font).horizontalAdvance(text) + 6 > box.width()) continue;
      paint_text(painter, box, text, font, text_on(ink), Qt::AlignHCenter);
      break;
    }
  }
}

Legend budget_legend(const TimeBudget& budget, int width) {
  constexpr double least_share = 0.005;  // Less would read as 0%.
  Legend legend(width);
  for (const TimeShare& share : shares_to_show(budget)) {
    if (ratio(share.time, budget.total()) >= least_share)
      legend.add(theme().ink(share.cause), qt_text(cause_title(share)) + ' ' + share_percent(share, budget));
  }
  return legend;
}

std::string budget_owner(const Run& run, std::uint32_t device) {
  const std::string gpu = "GPU " + std::to_string(device);
  const JobSummary* job = job_of(run);
  if (job == nullptr) return run.budgets.size() > 1 ? gpu : "";
  if (std::ranges::count(job->ranks, device, &Rank::device) > 1) return "shared " + gpu;
  const auto rank = std::ranges::find(job->ranks, device, &Rank::device);
  // A rank that is known by its file's name has no room here.
  return rank != job->ranks.end() && rank->title == rank_name(rank->number) ? list_of_ranks({rank->title})
                                                                            : gpu;
}

std::string budget_label(const Run& run, const std::string& owner) {
  constexpr std::size_t most_letters_that_fit = 10;
  if (owner.size() > most_letters_that_fit) return capitalized(owner);
  if (!owner.empty()) return "Time of " + owner;
  if (run.is_extrapolated()) return "Time in this part";
  return headline_loop(run) != nullptr ? "Time in the loop" : "Where the time went";
}

BudgetBar::BudgetBar(Selection& selection) : selection_(selection) {
  setObjectName("budget");
  setAccessibleName("Where the time went");
  setMouseTracking(true);
  set_scale(1);
  for (const auto changed : {&Selection::run_changed, &Selection::range_changed, &Selection::other_changed})
    connect(&selection, changed, this, qOverload<>(&QWidget::update));
}

void BudgetBar::set_scale(double scale) {
  scale_ = scale;
  // While presenting it has a legend, as the audience cannot point at it for a tooltip.
  constexpr int legend_height = 17;
  setFixedHeight(static_cast<int>((budget_bar_height + (scale > 1 ? legend_height : 0)) * scale));
}

const TimeBudget* BudgetBar::budget() const {
  const TimeBudget* whole = selection_.run() == nullptr ? nullptr : main_budget(*selection_.focus());
  if (whole == nullptr || !selection_.range_totals()) return whole;
  const std::vector<TimeBudget>& parts = selection_.range_totals()->budgets;
  const auto found = std::ranges::find(parts, whole->device, &TimeBudget::device);
  return found == parts.end() ? whole : &*found;
}

QRectF BudgetBar::bar() const {
  return {Frame::tracks_left, 1, width() / scale_ - Frame::tracks_left - Frame::right_margin,
          budget_bar_height - 6};
}

std::vector<QRectF> BudgetBar::boxes() const {
  return budget() == nullptr ? std::vector<QRectF>() : share_boxes(bar(), *budget(), budget()->total());
}

void BudgetBar::paintEvent(QPaintEvent* /*event*/) {
  if (budget() == nullptr) return;
  QPainter painter(this);
  painter.scale(scale_, scale_);
  const bool of_range = selection_.range_totals().has_value();
  const std::string owner = budget_owner(*selection_.focus(), budget()->device);
  QString label = qt_text(budget_label(*selection_.run(), owner));
  if (of_range || !selection_.subject().is_whole())
    label = owner.empty() ? "Time in the range" : qt_text(capitalized(owner) + ", in range");
  paint_text(painter,
             {Frame::label_left, bar().top(), Frame::tracks_left - Frame::label_left, bar().height()}, label,
             ui_font(12), of_range ? theme().accent : theme().muted);
  paint_budget(painter, bar(), *budget(), budget()->total());
  if (scale_ > 1)
    budget_legend(*budget(), static_cast<int>(bar().width())).paint(painter, bar().bottomLeft());
}

std::optional<TimeShare> BudgetBar::share_at(QPointF position) const {
  const std::vector<QRectF> all = boxes();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].contains(position / scale_)) return shares_to_show(*budget())[i];
  }
  return std::nullopt;
}

void BudgetBar::mouseMoveEvent(QMouseEvent* event) {
  const std::optional<TimeShare> share = share_at(event->position());
  setCursor(share && is_idle(share->cause) ? Qt::PointingHandCursor : Qt::ArrowCursor);
  QString text;
  if (share) {
    text = qt_text(cause_title(*share)) + ": " + duration_text(share->time) + ", " +
           share_percent(*share, *budget()) + '\n' + qt_text(cause_meaning(*share)) +
           (is_idle(share->cause) ? "\nClick to see the worst such gap." : "");
    if (const Run& run = *selection_.focus(); !budget_owner(run, budget()->device).empty())
      text.prepend(qt_text(device_title(run, budget()->device)) + '\n');
  }
  QToolTip::showText(event->globalPosition().toPoint(), plain_tooltip(text), this);
}

void BudgetBar::mousePressEvent(QMouseEvent* event) {
  if (const std::optional<TimeShare> share = share_at(event->position()))
    selection_.go_to_worst(budget()->device, *share);
}

}  // namespace copyscope
