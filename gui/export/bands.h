// The strips that pictures and handouts are stacked from. They are made and painted within one ThemeScope, on
// the window's thread.
#pragma once

#include <QColor>
#include <QFont>
#include <QRect>

#include "engine/app/report/chart_data.h"
#include "engine/app/report/copy_scatter.h"
#include "engine/app/report/verdict.h"
#include "gui/ranks/rank_chart.h"
#include "gui/timeline/scene.h"
#include "profiling/analysis/buffer_table.h"

class QCPPainter;

namespace copyscope {

constexpr int picture_margin = 20;

struct Band {
  int height = 0;
  std::function<void(QCPPainter&, const QRect&)> paint{};
  int least = 0;  ///< Above 0, it can shrink to this, and grow.
};
using Bands = std::vector<Band>;

/// One above the other. Those that can change their height share any room that is spare or lacking. If they
/// still do not fit, bands are left out from the bottom upwards, but never the first or the last.
Band stacked(Bands bands);
/// The same band, which neither shrinks nor grows.
Band rigid(Band band);
/// Side by side. Each comes with its width.
Band beside(const std::vector<std::pair<int, Band>>& columns);

/// Wrapped to `width`, which includes the margins.
Band text_band(int width, const std::string& text, const QFont& font, const QColor& colour, int padding = 6);
Band heading_band(int width, const std::string& text);
/// With a badge that says where the data came from.
Band title_band(int width, const std::string& title, const std::string& subtitle,
                const std::vector<Source>& sources);
Band figures_band(const std::vector<Headline>& figures);
/// The first column is text, and the others are right-aligned. With `headed`, the first row is their
/// headings.
Band table_band(const std::vector<std::vector<std::string>>& rows, bool headed, int column_width);
/// Several share one scale.
Band budget_band(int width, const std::vector<std::pair<std::string, TimeBudget>>& budgets);
Band timeline_band(int width, const Scene& scene);
Band ranks_band(int width, const std::shared_ptr<const JobSummary>& job, const RankChoices& choices);
constexpr std::size_t most_buffers_drawn = 16;
/// The first buffers of the table, each with its life.
Band buffers_band(int width, const BufferTable& table);
Band chart_band(const Sweep& sweep, const ChartData& data, std::optional<std::size_t> current, int height);
Band scatter_band(const CopyScatter& scatter, int height);

std::string chart_title(const ChartData& data);
/// An experiment's parameters, buffers and steps, a line each.
Bands experiment_bands(int width, const std::string& yaml);

}  // namespace copyscope
