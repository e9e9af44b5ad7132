// A run or a sweep as a picture that stands alone: with its verdict, legend, units, device and source.
#pragma once

#include <QImage>
#include <filesystem>

#include "engine/session/session.h"
#include "gui/timeline/track_layout.h"

namespace copyscope {

enum class PictureView { Overview, Timeline, Bandwidth };

struct PictureRequest {
  PictureView view = PictureView::Overview;
  std::size_t run = 0;
  std::shared_ptr<const LaneIndex> lanes{};  ///< Unpacked from the run if it is null.
  Grouping grouping = Grouping::Both;
  std::optional<std::pair<double, double>> range{};  ///< Of the timeline, in nanoseconds; by default all.
  std::string parameter{};                           ///< Of the chart, as for chart_data.
  std::string metric{};
};

/// Uses widgets, so it is for the window's thread. Throws an Error if there is nothing to draw.
QImage draw_picture(const Sweep& sweep, const PictureRequest& request);

/// For any thread. Throws an Error.
void save_png(const QImage& image, const std::filesystem::path& path);

}  // namespace copyscope
