#include "gui/export/picture.h"

#include "engine/report/verdict.h"
#include "gui/charts/sweep_chart.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/timeline_plot.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr int picture_width = 1100;
constexpr int picture_margin = 20;
/// Twice the pixels stay sharp on a projector and in print.
constexpr int picture_scale = 2;

/// A strip of the picture, painted with its top left corner at the origin.
struct Band {
  int height = 0;
  std::function<void(QCPPainter&)> paint;
};

void paint_text(QPainter& painter, const QRect& box, const std::string& text, const QFont& font,
                const QColor& colour) {
  painter.setFont(font);
  painter.setPen(colour);
  painter.drawText(box, Qt::AlignVCenter | Qt::TextSingleLine,
                   painter.fontMetrics().elidedText(qt_text(text), Qt::ElideRight, box.width()));
}

Band text_band(int height, const std::string& text, const QFont& font, const QColor& colour) {
  return {height, [=](QPainter& painter) {
            paint_text(painter, {picture_margin, 0, picture_width - 2 * picture_margin, height}, text, font,
                       colour);
          }};
}

Band title_band(const std::string& title, const std::string& subtitle, Source source) {
  return {76, [=](QPainter& painter) {
            const QRect badge(picture_width - picture_margin - 96, 19, 96, 24);
            const QColor colour = source == Source::Simulated ? theme().caution : theme().good;
            painter.setRenderHint(QPainter::Antialiasing);
            painter.setPen(Qt::NoPen);
            painter.setBrush(theme().tint(colour));
            painter.drawRoundedRect(badge, 12, 12);
            painter.setFont(ui_font(12, true));
            painter.setPen(colour);
            painter.drawText(badge, Qt::AlignCenter, qt_text(capitalized(std::string(name_of(source)))));
            paint_text(painter, {picture_margin, 16, badge.left() - 2 * picture_margin, 30}, title,
                       ui_font(21, true), theme().text);
            paint_text(painter, {picture_margin, 46, picture_width - 2 * picture_margin, 20}, subtitle,
                       ui_font(13), theme().muted);
          }};
}

Band figures_band(const std::vector<Headline>& figures) {
  return {56, [=](QPainter& painter) {
            constexpr int width = (picture_width - 2 * picture_margin) / 5;
            int left = picture_margin;
            for (const Headline& figure : figures) {
              paint_text(painter, {left, 0, width, 26}, figure.value, ui_font(19, true),
                         figure.bad ? theme().bad : theme().text);
              paint_text(painter, {left, 26, width, 16}, figure.caption, ui_font(12), theme().muted);
              left += width;
            }
          }};
}

Band plot_band(int height, const std::shared_ptr<QCustomPlot>& plot) {
  return {height, [=](QCPPainter& painter) {
            // Axis ticks follow the size that the plot had when it was last laid out.
            plot->setViewport({0, 0, picture_width, height});
            plot->replot();
            plot->toPainter(&painter, picture_width, height);
          }};
}

Band timeline_band(const Run& run, const PictureRequest& request) {
  const auto plot = std::make_shared<TimelinePlot>();
  plot->set_lanes(request.lanes ? request.lanes : index_lanes(unpack_trace(*run.trace)));
  plot->set_grouping(request.grouping);
  if (request.range) plot->show_range(request.range->first, request.range->second);
  return plot_band(plot->natural_height(), plot);
}

Band chart_band(const Sweep& sweep, const ChartData& data, std::optional<std::size_t> current, int height) {
  if (!data.ranking.empty())
    height = 20 + 30 * static_cast<int>(std::min<std::size_t>(data.ranking.size(), 30));
  const auto chart = std::make_shared<SweepChart>();
  chart->set_data(sweep, data);
  chart->set_current(current);
  return plot_band(height, chart);
}

std::string chart_title(const ChartData& data) {
  return std::string(data.metric->title) +
         (data.parameter.empty()
              ? ""
              : ", by " + (same_name(data.parameter, "chunk") ? "chunk size" : data.parameter));
}

std::vector<Band> picture_bands(const Sweep& sweep, const PictureRequest& request) {
  const Run& run = sweep.runs.at(request.run);
  const ChartData data = chart_data(sweep, request.parameter, request.metric);
  std::string footer = sweep.provenance() + ", " + sweep.started.substr(0, sweep.started.find('T')) + '.';
  std::vector<Band> bands;
  const auto note_whiskers = [&] {
    footer += sweep.source == Source::Simulated ? "" : " Whiskers hold half the passes.";
  };
  if (request.view == PictureView::Bandwidth) {
    if (data.series.empty()) throw bad_input("There is no chart to draw, as every run failed.");
    bands = {title_band(chart_title(data), sweep.name, sweep.source),
             chart_band(sweep, data, std::nullopt, 500)};
    note_whiskers();
  } else {
    if (!run.trace && (request.view == PictureView::Timeline || data.series.empty()))
      throw bad_input("That run has no timeline to draw. " + verdict(run));
    bands = {title_band(verdict(run), run.name == sweep.name ? sweep.name : sweep.name + ": " + run.name,
                        sweep.source),
             figures_band(headlines(sweep, run))};
    if (run.trace) bands.push_back(timeline_band(run, request));
    if (run.traced_time) footer += ' ' + tracing_note(run);
    if (run.lost.total() > 0) footer += ' ' + counted(run.lost.total(), "record") + " lost.";
    if (request.view == PictureView::Overview && !data.parameter.empty()) {
      bands.push_back({12, [](QPainter&) {}});
      bands.push_back(text_band(22, chart_title(data), ui_font(14, true), theme().text));
      bands.push_back(chart_band(sweep, data, request.run, 300));
      note_whiskers();
    }
  }
  bands.push_back(text_band(36, footer, ui_font(12), theme().muted));
  return bands;
}

}  // namespace

QImage draw_picture(const Sweep& sweep, const PictureRequest& request) {
  const std::vector<Band> bands = picture_bands(sweep, request);
  int height = 0;
  for (const Band& band : bands) height += band.height;
  QImage image(picture_width * picture_scale, height * picture_scale, QImage::Format_RGB32);
  image.fill(theme().paper);
  int top = 0;
  for (const Band& band : bands) {
    QCPPainter painter(&image);
    painter.setMode(QCPPainter::pmNonCosmetic);
    painter.scale(picture_scale, picture_scale);
    painter.translate(0, top);
    band.paint(painter);
    top += band.height;
  }
  return image;
}

void save_png(const QImage& image, const std::filesystem::path& path) {
  QByteArray bytes;
  QBuffer buffer(&bytes);
  if (!image.save(&buffer, "PNG")) throw run_failed("The picture could not be encoded.");
  write_file(path, std::string_view(bytes.constData(), bytes.size()));
}

}  // namespace copyscope
