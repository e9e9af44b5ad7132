#include "gui/export/bands.h"

#include "engine/app/report/buffer_report.h"
#include "engine/experiment/format/describe.h"
#include "engine/experiment/format/typed_values.h"
#include "engine/experiment/format/yaml.h"
#include "gui/charts/scatter_chart.h"
#include "gui/charts/sweep_chart.h"
#include "gui/ranks/rank_painter.h"
#include "gui/theme/life_chips.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/budget_bar.h"
#include "gui/timeline/scene_painter.h"
#include "gui/timeline/shapes.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

QRect inside_margins(const QRect& area) {
  return area.adjusted(picture_margin, 0, -picture_margin, 0);
}

Band plot_band(int height, int least, const std::shared_ptr<QCustomPlot>& plot) {
  return {height,
          [plot](QCPPainter& painter, const QRect& area) {
            // Axis ticks follow the size that the plot had when it was last laid out.
            plot->setViewport({{}, area.size()});
            plot->replot();
            painter.translate(area.topLeft());
            plot->toPainter(&painter, area.width(), area.height());
          },
          least};
}

void paint_band(QCPPainter& painter, const Band& band, const QRect& area) {
  painter.save();
  if (band.paint) band.paint(painter, area);
  painter.restore();
}

void add_step_lines(const std::vector<Step>& steps, int depth, int width, Bands& bands) {
  constexpr int indent = 12;
  for (const Step& step : steps) {
    const Band line = text_band(width - depth * indent, describe_step(step.kind, step.fields),
                                ui_font(12, !step.steps.empty()), theme().text, 3);
    bands.push_back(beside({{depth * indent, {}}, {width - depth * indent, line}}));
    add_step_lines(step.steps, depth + 1, width, bands);
  }
}

}  // namespace

Band stacked(Bands bands) {
  Band whole;
  for (const Band& band : bands) {
    whole.height += band.height;
    whole.least += band.least > 0 ? band.least : band.height;
  }
  whole.paint = [all = std::move(bands)](QCPPainter& painter, const QRect& area) {
    Bands shown = all;
    const auto sum = [&](const auto& part) {
      return std::transform_reduce(shown.begin(), shown.end(), 0, std::plus(), part);
    };
    const auto give = [](const Band& band) { return band.least > 0 ? band.height - band.least : 0; };
    while (shown.size() > 2 &&
           sum([&](const Band& band) { return band.height - give(band); }) > area.height())
      shown.erase(shown.end() - 2);
    const double change = ratio(area.height() - sum([](const Band& band) { return band.height; }), sum(give));
    int top = area.top();
    for (const Band& band : shown) {
      const int height = band.height + static_cast<int>(std::floor(change * give(band)));
      paint_band(painter, band, {area.left(), top, area.width(), height});
      top += height;
    }
  };
  return whole;
}

Band rigid(Band band) {
  band.least = 0;
  return band;
}

Band beside(const std::vector<std::pair<int, Band>>& columns) {
  Band whole;
  for (const auto& [width, band] : columns) whole.height = std::max(whole.height, band.height);
  whole.paint = [columns](QCPPainter& painter, const QRect& area) {
    int left = area.left();
    for (const auto& [width, band] : columns) {
      paint_band(painter, band, {left, area.top(), width, area.height()});
      left += width;
    }
  };
  return whole;
}

Band text_band(int width, const std::string& text, const QFont& font, const QColor& colour, int padding) {
  if (text.empty()) return {};
  const QRect room(0, 0, width - 2 * picture_margin, 0);
  return {QFontMetrics(font).boundingRect(room, Qt::TextWordWrap, qt_text(text)).height() + padding,
          [=](QPainter& painter, const QRect& area) {
            painter.setFont(font);
            painter.setPen(colour);
            painter.drawText(inside_margins(area), Qt::TextWordWrap | Qt::TextDontClip, qt_text(text));
          }};
}

Band heading_band(int width, const std::string& text) {
  return rigid(stacked({{10}, text_band(width, text, ui_font(13, true), theme().text, 4)}));
}

Band title_band(int width, const std::string& title, const std::string& subtitle,
                const std::vector<Source>& sources) {
  QStringList words;
  for (const Source source : sources) words.append(qt_text(capitalized(std::string(name_of(source)))));
  words.removeDuplicates();
  const QString badge = words.join(" and ");
  const int room = QFontMetrics(ui_font(12, true)).horizontalAdvance(badge) + 32;
  const QColor colour = std::ranges::count(sources, Source::Simulated) > 0 ? theme().caution : theme().good;
  const Band heading = text_band(width - room - 10, title, ui_font(21, true), theme().text, 2);
  const Band below = text_band(width, subtitle, ui_font(13), theme().muted, 0);
  return {16 + heading.height + below.height + 10, [=](QCPPainter& painter, const QRect& area) {
            const QRect box(area.right() - picture_margin - room, area.top() + 17, room, 24);
            painter.setRenderHint(QPainter::Antialiasing);
            painter.setPen(Qt::NoPen);
            painter.setBrush(theme().tint(colour));
            painter.drawRoundedRect(box, 12, 12);
            paint_text(painter, box, badge, ui_font(12, true), colour, Qt::AlignHCenter);
            paint_band(painter, heading, area.adjusted(0, 16, -room - 10, 0));
            paint_band(painter, below, area.adjusted(0, 16 + heading.height, 0, 0));
          }};
}

Band figures_band(const std::vector<Headline>& figures) {
  return {52, [=](QPainter& painter, const QRect& area) {
            QRect box = inside_margins(area);
            const int room = box.width();
            const auto needs = [](const Headline& figure) {
              return QFontMetrics(ui_font(12)).horizontalAdvance(qt_text(figure.caption)) + 12;
            };
            // Each has a fifth, unless a caption would then be cut.
            const bool is_even = std::ranges::all_of(
                figures, [&](const Headline& each) { return needs(each) - 8 <= room / 5; });
            const int all = std::transform_reduce(figures.begin(), figures.end(), 0, std::plus(), needs);
            for (const Headline& figure : figures) {
              box.setSize({(is_even ? room / 5 : room * needs(figure) / all) - 4, 26});
              paint_text(painter, box, qt_text(figure.value), ui_font(19, true),
                         figure.bad ? theme().bad : theme().text);
              paint_text(painter, box.translated(0, 21), qt_text(figure.caption), ui_font(12), theme().muted);
              box.translate(box.width() + 4, 0);
            }
          }};
}

Band table_band(const std::vector<std::vector<std::string>>& rows, bool headed, int column_width) {
  constexpr int row_height = 19;
  return {row_height * static_cast<int>(rows.size()), [=](QPainter& painter, const QRect& area) {
            QRect line = inside_margins(area);
            line.setHeight(row_height);
            for (const std::vector<std::string>& row : rows) {
              const bool heading = headed && &row == rows.data();
              QRect rest = line;
              for (std::size_t column = row.size() - 1; column > 0; --column) {
                const QString text = qt_text(row[column]);
                const int width = column_width > 0
                                      ? column_width
                                      : std::min(rest.width() * 2 / 3,
                                                 QFontMetrics(ui_font(12)).horizontalAdvance(text) + 8);
                paint_text(painter, rest.adjusted(rest.width() - width, 0, 0, 0), text, ui_font(12, heading),
                           theme().text, Qt::AlignRight);
                rest.setWidth(rest.width() - width);
              }
              paint_text(painter, rest, qt_text(row.front()), ui_font(12, heading),
                         heading ? theme().text : theme().muted);
              if (heading)
                painter.fillRect(QRectF(line.left(), line.bottom(), line.width(), 1), theme().line);
              line.translate(0, row_height);
            }
          }};
}

Band budget_band(int width, const std::vector<std::pair<std::string, TimeBudget>>& budgets) {
  constexpr int bar_height = 18;
  const int room = width - Frame::tracks_left - Frame::right_margin;
  Nanoseconds longest = 0;
  for (const auto& [label, budget] : budgets) longest = std::max(longest, budget.total());
  Bands bars;
  for (const auto& each : budgets) {
    const Legend legend = budget_legend(each.second, room);
    bars.push_back({bar_height + legend.height(), [=](QPainter& painter, const QRect& area) {
                      const QRectF bar(area.left() + Frame::tracks_left, area.top(), room, bar_height);
                      paint_text(painter,
                                 QRectF(area.left() + picture_margin, bar.top(),
                                        Frame::tracks_left - picture_margin, bar_height),
                                 qt_text(each.first), ui_font(12), theme().muted);
                      paint_budget(painter, bar, each.second, longest);
                      legend.paint(painter, bar.bottomLeft());
                    }});
  }
  return rigid(stacked(bars));
}

Band timeline_band(int width, const Scene& scene) {
  const int natural = Frame::natural_height(scene, width);
  Scene least = scene;
  least.few_ranks = true;
  if (scene.tracks.grouping == Grouping::Both) least.tracks.grouping = Grouping::Engines;
  const Frame crushed(least, {0, 0, width, 0});
  constexpr int most_insisted_on = 300;
  return {natural,
          [=](QPainter& painter, const QRect& area) {
            // Where the streams would be cut off, only the engines are drawn.
            Scene fewer = scene;
            if (scene.tracks.grouping == Grouping::Both && Frame(scene, area).most_scroll() > 0)
              fewer.tracks.grouping = Grouping::Engines;
            // Where ranks would be cut off, the late one and the analysed one are kept.
            if (Frame(fewer, area).most_scroll() > 0) fewer.few_ranks = true;
            paint_frame(painter, Frame(fewer, area));
          },
          std::min({natural - 1, most_insisted_on,
                    Frame::ruler_height + crushed.layout().height + crushed.legend().height() + 4})};
}

Band buffers_band(int width, const BufferTable& table) {
  constexpr int row_height = 26;
  constexpr int between_columns = 22;
  const std::vector<TextRow> rows = buffer_rows(table, most_buffers_drawn);
  std::vector<int> widths(buffer_alignment.size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const TextRow& row) { return row[column].empty(); }))
      continue;
    for (const TextRow& row : rows)
      widths[column] = std::clamp(QFontMetrics(ui_font(12)).horizontalAdvance(qt_text(row[column])) + 2,
                                  widths[column], width / 5);
  }
  return {static_cast<int>(rows.size()) * row_height + 6, [=](QPainter& painter, const QRect& area) {
            for (std::size_t i = 0; i < rows.size(); ++i) {
              QRect rest = inside_margins(area);
              rest.setTop(area.top() + static_cast<int>(i) * row_height);
              rest.setHeight(row_height);
              const QColor colour = i == 0 ? theme().muted : theme().text;
              for (std::size_t column = 0; column < widths.size(); ++column) {
                if (widths[column] == 0) continue;
                const bool warns = i > 0 && column + 1 == widths.size() && table.rows[i - 1].needless > 0;
                paint_text(painter, QRect(rest.topLeft(), QSize(widths[column], row_height)),
                           qt_text(rows[i][column]), ui_font(12), warns ? theme().caution : colour,
                           buffer_alignment[column] == 'r' ? Qt::AlignRight : Qt::AlignLeft);
                rest.setLeft(rest.left() + widths[column] + between_columns);
              }
              if (i > 0) paint_life(painter, rest.adjusted(0, 3, 0, -3), table.rows[i - 1].life);
              if (i == 0 && table.has_traffic())
                paint_text(painter, rest, qt_text(life_heading(table)), ui_font(12), colour);
            }
          }};
}

Band ranks_band(int width, const std::shared_ptr<const JobSummary>& job, const RankChoices& choices) {
  constexpr int most_insisted_on = 170;
  const int natural = RankChart::natural_height(*job, width);
  return {natural,
          [=](QPainter& painter, const QRect& area) { paint_ranks(painter, RankChart(*job, choices, area)); },
          std::min(natural - 1, most_insisted_on)};
}

Band chart_band(const Sweep& sweep, const ChartData& data, std::optional<std::size_t> current, int height) {
  constexpr std::size_t most_bars = 30;
  const int bars = static_cast<int>(std::min(data.ranking.size(), most_bars));
  const auto chart = std::make_shared<SweepChart>();
  chart->set_data(sweep, data);
  chart->set_current(current);
  return bars > 0 ? plot_band(20 + 30 * bars, 16 + 15 * std::min(bars, 8), chart)
                  : plot_band(height, 140, chart);
}

Band scatter_band(const CopyScatter& scatter, int height) {
  const auto chart = std::make_shared<ScatterChart>();
  chart->set_data(scatter);
  return plot_band(height, 140, chart);
}

std::string chart_title(const ChartData& data) {
  std::string title(data.metric->title);
  if (data.parameter.empty()) return title;
  return title + ", by " + (same_name(data.parameter, "chunk") ? "chunk size" : data.parameter);
}

Bands experiment_bands(int width, const std::string& yaml) {
  if (yaml.empty()) return {};
  const Experiment experiment = read_experiment(yaml, "The experiment");
  Bands bands;
  if (!experiment.parameters.empty()) bands.push_back(heading_band(width, "Parameters"));
  for (const Parameter& each : experiment.parameters)
    bands.push_back(table_band({{each.name, typed_values(each)}}, false, 0));
  bands.push_back(heading_band(width, "Buffers"));
  for (const Buffer& each : experiment.buffers)
    bands.push_back(
        table_band({{each.name, each.fields.text("memory") + ", " + each.fields.text("size")}}, false, 0));
  bands.push_back(heading_band(width, "Steps"));
  add_step_lines(experiment.steps, 0, width, bands);
  return bands;
}

}  // namespace copyscope
