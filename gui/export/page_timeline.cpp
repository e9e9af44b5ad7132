#include "gui/export/page_timeline.h"

#include <QJsonArray>
#include <QJsonDocument>

#include <qcustomplot.h>

#include "engine/app/report/item_details.h"
#include "engine/app/report/program_report.h"
#include "gui/export/picture_files.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/scene_painter.h"

namespace copyscope {
namespace {

/// Of the tracks. The first fits a phone, and the second a desktop; both are always drawn.
constexpr std::array level_widths{220, 940, 2820, 8460, 25380};
constexpr std::size_t levels_always_drawn = 2;
constexpr int tallest_level = 720;

class LevelDrawer {
 public:
  explicit LevelDrawer(const PictureRequest& request) : lanes_(*request.lanes) {
    // Its scale would change from one level to the next.
    scene_.tracks.left_out = {"bandwidth"};
    scene_.show({&request.sweep, &request.sweep.runs.front()}, request.lanes);
    const auto height = [this] { return Frame::natural_height(scene_, level_widths[1]); };
    if (height() > tallest_level) scene_.tracks.grouping = Grouping::Engines;
    scene_.few_ranks = height() > tallest_level;
    for (const int width : {level_widths[0], level_widths[1]}) {
      const Legend legend = timeline_legend(scene_, width + Frame::tracks_left - Frame::label_left);
      legends_.append(svg_of(width + Frame::tracks_left + Frame::right_margin, legend.height() + 4,
                             [&](QPainter& painter) { legend.paint(painter, {Frame::label_left, 0}); }));
    }
    scene_.tracks.left_out.insert("legend");
    height_ = std::min(tallest_level, height() + 2);
  }

  struct Level {
    QJsonObject json;
    qsizetype bytes = 0;
    bool has_thin_events = false;  ///< A wider one would show more.
    std::map<std::tuple<EventId, Nanoseconds, LaneKind, std::uint32_t>, qsizetype> known;
    QJsonArray items;
  };

  /// It counts only once it is kept.
  Level draw(const PagePlace& place, int tracks_width) const {
    constexpr double narrowest_readable = 12;
    Scene scene = scene_;
    if (place.time) scene.range = {place.time->start, place.time->end};
    const Frame frame(scene, {0, 0, Frame::tracks_left + tracks_width + Frame::right_margin, height_});
    const PixelGrid grid(lanes_.trace, frame.view());
    Level level{.json = {}, .known = known_, .items = {}};
    QJsonArray boxes;
    for (const PlacedTrack& placed : frame.layout().tracks) {
      const std::size_t rows = placed.folded && !placed.is_rank() ? 1 : placed.track->rows.size();
      for (std::size_t row = 0; row < std::min(rows, placed.track->rows.size()); ++row) {
        const QRectF area = frame.row_area(placed, row);
        if (!frame.shows(area, false)) continue;
        const RowGeometry geometry = row_geometry(placed.track->rows[row], grid);
        const bool is_gpu = placed.track->group == TrackGroup::Engine || placed.is_rank();
        level.has_thin_events = level.has_thin_events || (is_gpu && !geometry.slivers.empty());
        for (const Bar& bar : geometry.bars) {
          level.has_thin_events =
              level.has_thin_events || (is_gpu && bar.right - bar.left < narrowest_readable);
          if (bar.right - bar.left < narrowest_to_point_at) continue;
          boxes.append(QJsonArray{qRound(area.left() + bar.left), qRound(area.top()),
                                  qRound(bar.right - bar.left), qRound(area.height()),
                                  number_of(item_in(*placed.track, *bar.lane, bar.item), level)});
        }
      }
    }
    level.json = {{"width", frame.bounds().width()},
                  {"height", height_},
                  {"boxes", boxes},
                  {"svg", svg_of(frame.bounds().width(), height_,
                                 [&](QPainter& painter) { paint_frame(painter, frame); })}};
    level.bytes = qCompress(QJsonDocument(QJsonArray{level.json, level.items}).toJson(QJsonDocument::Compact),
                            page_compression)
                      .size();
    return level;
  }

  void keep(Level& level) {
    known_ = std::move(level.known);
    for (const auto& item : std::as_const(level.items)) items_.append(item);
  }

  QJsonObject finish(const QJsonArray& places) const {
    return {{"places", places},
            {"items", items_},
            {"legends", legends_},
            {"left", Frame::tracks_left},
            {"right", Frame::right_margin}};
  }

 private:
  static constexpr double narrowest_to_point_at = 2;

  static QString svg_of(int width, int height, const std::function<void(QPainter&)>& paint) {
    return picture_svg(
        {{width, height, 1, 1}, Look::Light, "", {height, [&](QPainter& painter, const QRect& /*area*/) {
                                                    paint(painter);
                                                  }}});
  }

  qsizetype number_of(const TimelineItem& item, Level& level) const {
    const auto [entry, is_new] = level.known.try_emplace(
        {item.event, item.time.start, item.kind, item.device}, std::ssize(level.known));
    if (!is_new) return entry->second;
    constexpr qsizetype longest = 120;
    const ItemDetails details = item_details(lanes_, item);
    QJsonArray words{qt_text(details.title).left(longest), qt_text(details.meaning)};
    for (const Fact& fact : details.facts) words << qt_text(fact.label) << qt_text(fact.value).left(longest);
    level.items.append(words);
    return entry->second;
  }

  const LaneIndex& lanes_;
  Scene scene_;
  int height_ = 0;
  QJsonArray legends_;
  decltype(Level::known) known_;
  QJsonArray items_;
};

}  // namespace

std::vector<PagePlace> places_to_show(const Run& run, const LaneIndex& lanes) {
  constexpr EventId events_in_close_up = 150;
  std::vector<PagePlace> places{{"The whole run"}};
  if (const Loop* loop = headline_loop(run)) {
    const Scene scene;
    places.insert(places.begin(),
                  {"A typical iteration", scene.view_of_iteration(loop->iteration(loop->typical()))});
    if (loop->slowest() != loop->typical())
      places.push_back({"The slowest iteration", scene.view_of_iteration(loop->iteration(loop->slowest()))});
  } else if (const Trace& trace = lanes.trace; trace.size() > 10 * events_in_close_up) {
    // The GPU may lag far behind the calls, so the stretch is measured by its work.
    std::vector<Nanoseconds> starts;
    for (EventId id = trace.size() / 2; id < trace.size() && starts.size() < events_in_close_up / 3; ++id) {
      if (is_gpu_work(trace.columns().kind[id])) starts.push_back(trace.columns().start[id]);
    }
    if (starts.size() > 1 && starts.front() < starts.back())
      places.push_back({"The middle, close up", Interval{starts.front(), starts.back()}});
  }
  return places;
}

QJsonObject page_timeline(const PictureRequest& request, const std::vector<PagePlace>& places,
                          qsizetype budget) {
  const ThemeScope look(Look::Light);
  LevelDrawer drawer(request);
  std::vector<QJsonArray> levels(places.size());
  std::vector<bool> wants_more(places.size(), true);
  for (std::size_t width = 0; width < level_widths.size(); ++width) {
    for (std::size_t place = 0; place < places.size(); ++place) {
      const bool is_needed = width < levels_always_drawn;
      if (!is_needed && !wants_more[place]) continue;
      LevelDrawer::Level level = drawer.draw(places[place], level_widths.at(width));
      wants_more[place] = is_needed || level.bytes <= budget;
      if (!wants_more[place]) continue;
      budget -= level.bytes;
      drawer.keep(level);
      levels[place].append(level.json);
      // The next is three times as wide, and at least twice as large.
      wants_more[place] = (level.has_thin_events || width < levels_always_drawn) && 2 * level.bytes <= budget;
    }
  }
  QJsonArray all;
  for (std::size_t place = 0; place < places.size(); ++place)
    all.append(QJsonObject{{"name", qt_text(places[place].name)}, {"levels", levels[place]}});
  return drawer.finish(all);
}

}  // namespace copyscope
