#include "gui/ranks/rank_painter.h"

#include <QPainter>
#include <cmath>

#include "gui/ranks/rank_words.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/shapes.h"

namespace copyscope {
namespace {

/// Few enough that neighbouring cells often share one, and are drawn as one shape.
constexpr int heat_shades = 12;
constexpr double least_height_for_figures = 11;

QColor heat_colour(RankMeasure measure, int shade) {
  if (shade == 0) return theme().grid;
  QColor ink = theme().bad;
  if (theme().look != Look::Greyscale && measure != RankMeasure::HeldUp)
    ink = theme().ink(measure == RankMeasure::Waited ? LaneKind::Communication : LaneKind::Kernel);
  constexpr int palest = 12;
  return theme().tint(ink, palest + (100 - palest) * shade / heat_shades);
}

void paint_figure(QPainter& painter, const QRectF& box, const QString& text, const QColor& ground) {
  const QFont font = ui_font(box.height() < 16 ? 10 : 11);
  if (box.height() >= least_height_for_figures &&
      QFontMetricsF(font).horizontalAdvance(text) + 4 <= box.width())
    paint_text(painter, box, text, font, text_on(ground), Qt::AlignHCenter);
}

void paint_heat_row(QPainter& painter, const RankChart& chart, std::size_t row,
                    std::pair<double, double> scale) {
  constexpr double parted_from = 8;
  constexpr double figures_from = 46;
  const std::size_t columns = chart.job().columns.size();
  const double width = chart.heat_area().width() / static_cast<double>(columns);
  std::array<std::vector<QRectF>, heat_shades + 1> boxes;
  std::vector<std::tuple<QRectF, double, int>> figures;
  for (std::size_t column = 0; column < columns; ++column) {
    const double time = chart.cell(row, column).time;
    const auto shade = static_cast<int>(
        std::lround(std::clamp((time - scale.first) / (scale.second - scale.first), 0.0, 1.0) * heat_shades));
    QRectF box = chart.cell_box(row, column).adjusted(0, 0, width < parted_from ? 0 : -1, -1);
    // Where columns outnumber the pixels, each still gets one, and the darker lies on top.
    box.setWidth(std::max(1.0, box.width()));
    boxes.at(shade).push_back(box);
    if (width >= figures_from && shade > 0) figures.emplace_back(box, time, shade);
  }
  for (int shade = 0; shade <= heat_shades; ++shade)
    paint_columns(painter, boxes.at(shade), heat_colour(chart.measure(), shade));
  for (const auto& [box, time, shade] : figures)
    paint_figure(painter, box, qt_text(format_duration(time)), heat_colour(chart.measure(), shade));
}

void paint_rank_bar(QPainter& painter, const RankChart& chart, std::size_t row) {
  const RankTime time = chart.time_of_row(row);
  const auto boxes = chart.part_boxes(row);
  painter.setRenderHint(QPainter::Antialiasing, false);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const RankPart& part = rank_parts.at(i);
    const QRectF box = boxes.at(i).adjusted(0, 0, 0, boxes.at(i).height() < 16 ? -1 : -2);
    if (box.width() <= 0) continue;
    if (part.time == &RankTime::waiting) {
      paint_waiting(painter, box);
    } else {
      painter.fillRect(box, ink_of(part));
    }
    if (part.time == &RankTime::communication) paint_collective_outline(painter, box);
    paint_figure(painter, box, qt_text(format_percent(ratio(time.*part.time, time.total()))), ink_of(part));
  }
}

/// Round numbers, each over the column that holds that iteration or collective.
void paint_column_numbers(QPainter& painter, const RankChart& chart, const QRectF& line) {
  const std::vector<JobColumn>& columns = chart.job().columns;
  const std::size_t count = columns.back().first + columns.back().count;
  const double room = 12 + 7 * std::ceil(std::log10(static_cast<double>(count) + 1));
  const double least = room * static_cast<double>(count) / chart.heat_area().width();
  // The steps are 1, 2, 5, 10, 20 and so on.
  std::size_t step = 1;
  for (int turn = 0; static_cast<double>(step) < least; ++turn)
    step = turn % 3 == 1 ? step * 5 / 2 : step * 2;
  for (std::size_t number = step; number <= count; number += step) {
    const auto column =
        std::ranges::upper_bound(columns, number - 1, {}, &JobColumn::first) - columns.begin() - 1;
    const double x = chart.cell_box(0, column).center().x();
    paint_text(painter, {x - room / 2, line.top(), room, line.height()}, QString::number(number), ui_font(11),
               theme().muted, Qt::AlignHCenter);
  }
}

void paint_heat_scale(QPainter& painter, const RankChart& chart, std::pair<double, double> scale) {
  constexpr double shade_width = 4;
  const QFont font = ui_font(11);
  QRectF rest = chart.scale_box().adjusted(0, 3, -8, 0);
  rest.setHeight(17);
  const auto say = [&](const std::string& text) {
    paint_text(painter, rest, qt_text(text), font, theme().muted);
    rest.setLeft(rest.left() + std::ceil(QFontMetricsF(font).horizontalAdvance(qt_text(text))) + 4);
  };
  say(scale.first == 0 ? "0" : format_duration(scale.first));
  for (int shade = 0; shade <= heat_shades; ++shade) {
    painter.fillRect(QRectF(rest.left(), rest.top() + 4, shade_width, 10),
                     heat_colour(chart.measure(), shade));
    rest.setLeft(rest.left() + shade_width);
  }
  rest.setLeft(rest.left() + 4);
  say(format_duration(scale.second) + ' ' + scale_caption(chart));
}

}  // namespace

void paint_ranks(QPainter& painter, const RankChart& chart, std::optional<std::size_t> current) {
  constexpr double least_height_for_names = 9;
  const JobSummary& job = chart.job();
  const std::pair<double, double> scale = chart.scale();
  for (std::size_t row = 0; row < chart.rows().size(); ++row) {
    const RankSpan& span = chart.rows()[row];
    const QString gpu = QString("GPU %1").arg(job.ranks[span.first].device);
    const RankLabel label{qt_text(chart.title_of_row(row)), span.size() > 1 ? "" : gpu,
                          span.size() == 1 && std::ranges::count(job.late, span.first) > 0,
                          span.first == job.lead, current && span.holds(*current)};
    if (const QRectF box = chart.label_box(row); box.height() >= least_height_for_names)
      paint_rank_label(painter, box, label);
    paint_heat_row(painter, chart, row, scale);
    paint_rank_bar(painter, chart, row);
  }
  const auto above = [&](const QRectF& area) {
    return QRectF(area.left(), chart.bounds().top(), area.width(), RankChart::header_height - 2);
  };
  if (const std::string noun = column_noun(job); !noun.empty()) {
    paint_text(painter, above(chart.label_box(0)), qt_text(noun), ui_font(11), theme().muted, Qt::AlignRight);
    paint_column_numbers(painter, chart, above(chart.heat_area()));
  }
  paint_text(painter, above(chart.bar_area()), qt_text(bars_heading(job)), ui_font(11), theme().muted);
  paint_heat_scale(painter, chart, scale);
  chart.legend().paint(painter, chart.scale_box().topRight());
}

}  // namespace copyscope
