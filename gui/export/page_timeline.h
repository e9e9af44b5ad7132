// A run's timeline for a web page: pictures from the one painter, at several widths, with the places of their
// bars. The page's script only shows them.
#pragma once

#include <QJsonObject>

#include "gui/export/picture.h"
#include "gui/export/work_queue.h"

namespace copyscope {

/// An element that holds `content` compressed, for the page's script to unpack.
QString packed_element(const QJsonObject& content);

/// A stretch of a run that a reader can go to.
struct PagePlace {
  std::string name;
  std::optional<Interval> time{};  ///< By default the whole run.
};

/// The whole run and, where that is too dense to read, iterations or a stretch in its middle. The page opens
/// on the first.
std::vector<PagePlace> places_to_show(const Run& run, const LaneIndex& lanes);

/// Makes the timelines of one page, which share a limit on their size. The window's thread only paints them.
/// Another thread finds their bars' details and compresses them meanwhile, which takes about as long.
class PageTimelines {
 public:
  /// `runs` is how many will be added.
  explicit PageTimelines(qsizetype runs);

  /// Gives a packed element with the run's "code", its "places", each with its "levels" from narrow to wide,
  /// and the "items" that their boxes refer to. Wider levels are added while they show more, and while the
  /// run stays within its share of the bytes that are left.
  std::shared_future<QString> add(const PictureRequest& request, const std::vector<PagePlace>& places,
                                  const std::string& code);

 private:
  // Only queued work uses these two.
  qsizetype bytes_left_;
  qsizetype runs_left_;
  WorkQueue queue_;  ///< Last, so that its thread ends first.
};

}  // namespace copyscope
