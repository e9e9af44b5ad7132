// A run's timeline for a web page: pictures from the one painter, at several widths, with the places of their
// bars. The page's script only shows them.
#pragma once

#include <QJsonObject>

#include "gui/export/picture.h"

namespace copyscope {

/// The level of zlib. Higher ones take several times as long, and save a tenth.
constexpr int page_compression = 3;

/// A stretch of a run that a reader can go to.
struct PagePlace {
  std::string name;
  std::optional<Interval> time{};  ///< By default the whole run.
};

/// The whole run and, where that is too dense to read, an iteration or its start. The first is shown first.
std::vector<PagePlace> places_to_show(const Run& run, const LaneIndex& lanes);

/// Has "places", each with its "levels" from narrow to wide, and the "items" that their boxes refer to. Wider
/// levels are added while they show more, and while the whole stays within `budget` bytes, compressed.
QJsonObject page_timeline(const PictureRequest& request, const std::vector<PagePlace>& places,
                          qsizetype budget);

}  // namespace copyscope
