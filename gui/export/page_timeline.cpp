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

/// The widths of the tracks, in pixels. The first fits a phone, and the second a desktop; both are always
/// drawn.
constexpr std::array level_widths{220, 940, 2820, 8460, 25380};
constexpr std::size_t levels_always_drawn = 2;
constexpr int tallest_level = 720;
/// The limit for all timelines together, compressed. It keeps a page under 3 MB: Base64 adds a third, and the
/// words need some room too.
constexpr qsizetype page_timeline_bytes = 1'750'000;

QByteArray compressed(const QJsonDocument& json) {
  // Higher levels of zlib take several times as long, and save a tenth.
  constexpr int level = 3;
  return qCompress(json.toJson(QJsonDocument::Compact), level);
}

QByteArray raw_svg_of(QSize size, const std::function<void(QPainter&)>& paint) {
  const Band content{size.height(), [&](QPainter& painter, const QRect& /*area*/) { paint(painter); }};
  return raw_svg({{size.width(), size.height(), 1, 1}, Look::Light, "", content});
}

/// One place at one width.
struct PaintedLevel {
  PaintedLevel(Scene shown, QSize size)
      : scene(std::move(shown)),
        frame(scene, {{}, size}),
        svg(raw_svg_of(size, [this](QPainter& painter) { paint_frame(painter, frame); })) {}
  PaintedLevel(const PaintedLevel&) = delete;
  PaintedLevel& operator=(const PaintedLevel&) = delete;

  Scene scene;
  Frame frame;
  QByteArray svg;
};

class LevelPainter {
 public:
  explicit LevelPainter(const PictureRequest& request) {
    // The scale of the bandwidth would change from one level to the next.
    scene_.tracks.left_out = {"bandwidth"};
    scene_.show({&request.sweep, &request.sweep.runs.front()}, request.lanes);
    const auto height = [this] { return Frame::natural_height(scene_, level_widths[1]); };
    if (height() > tallest_level) scene_.tracks.grouping = Grouping::Engines;
    scene_.few_ranks = height() > tallest_level;
    for (const int width : std::span(level_widths).first(levels_always_drawn)) {
      const Legend legend = timeline_legend(scene_, width + Frame::tracks_left - Frame::label_left);
      legends_.append(tidy_svg(raw_svg_of({with_margins(width), legend.height() + 4}, [&](QPainter& painter) {
        legend.paint(painter, {Frame::label_left, 0});
      })));
    }
    scene_.tracks.left_out.insert("legend");
    height_ = std::min(tallest_level, height() + 2);
  }

  const QJsonArray& legends() const { return legends_; }

  std::shared_ptr<const PaintedLevel> paint(const PagePlace& place, std::size_t level) const {
    Scene scene = scene_;
    if (place.time) scene.range = {place.time->start, place.time->end};
    return std::make_shared<const PaintedLevel>(std::move(scene),
                                                QSize(with_margins(level_widths.at(level)), height_));
  }

 private:
  static int with_margins(int tracks_width) {
    return Frame::tracks_left + tracks_width + Frame::right_margin;
  }

  Scene scene_;
  int height_ = 0;
  QJsonArray legends_;
};

/// Gathers the levels of one run that fit in its budget. It uses no font and no theme, so any thread may have
/// it.
class LevelKeeper {
 public:
  LevelKeeper(std::shared_ptr<const LaneIndex> lanes, const std::vector<PagePlace>& places)
      : lanes_(std::move(lanes)), places_(places), levels_(places.size()) {}

  void set_budget(qsizetype bytes) { budget_ = bytes; }

  /// Keeps it if it is needed or if it fits. Returns whether the next level of that place is worth painting.
  bool offer(std::size_t place, bool is_needed, const PaintedLevel& painted) {
    const Bars bars = bars_in(painted.frame);
    const QJsonObject level{{"width", painted.frame.bounds().width()},
                            {"height", painted.frame.bounds().height()},
                            {"boxes", bars.boxes},
                            {"svg", tidy_svg(painted.svg)}};
    const qsizetype bytes = compressed(QJsonDocument(QJsonArray{level, bars.new_items})).size();
    if (!is_needed && bytes > budget_) {
      std::erase_if(numbers_, [this](const auto& entry) { return entry.second >= items_.size(); });
      return false;
    }
    budget_ -= bytes;
    levels_[place].append(level);
    for (const auto& item : bars.new_items) items_.append(item);
    // The next is three times as wide, and at least twice as large.
    return (is_needed || bars.has_thin_events) && 2 * bytes <= budget_;
  }

  QJsonObject content() const {
    QJsonArray places;
    for (std::size_t place = 0; place < places_.size(); ++place)
      places.append(QJsonObject{{"name", qt_text(places_[place].name)}, {"levels", levels_[place]}});
    return {
        {"places", places}, {"items", items_}, {"left", Frame::tracks_left}, {"right", Frame::right_margin}};
  }

 private:
  struct Bars {
    QJsonArray boxes;
    QJsonArray new_items;          ///< The details of those that no earlier level has.
    bool has_thin_events = false;  ///< A wider level would show more.
  };

  Bars bars_in(const Frame& frame) {
    constexpr double narrowest_readable = 12;
    constexpr double narrowest_to_point_at = 2;
    const PixelGrid grid(lanes_->trace, frame.view());
    Bars bars;
    for (const PlacedTrack& placed : frame.layout().tracks) {
      const bool is_gpu = placed.track->group == TrackGroup::Engine || placed.is_rank();
      const std::size_t rows = placed.folded && !placed.is_rank() ? 1 : placed.track->rows.size();
      for (std::size_t row = 0; row < std::min(rows, placed.track->rows.size()); ++row) {
        const QRectF area = frame.row_area(placed, row);
        if (!frame.shows(area, false)) continue;
        const RowGeometry geometry = row_geometry(placed.track->rows[row], grid);
        if (is_gpu && !geometry.slivers.empty()) bars.has_thin_events = true;
        for (const Bar& bar : geometry.bars) {
          const double width = bar.right - bar.left;
          if (is_gpu && width < narrowest_readable) bars.has_thin_events = true;
          if (width < narrowest_to_point_at) continue;
          bars.boxes.append(QJsonArray{
              qRound(area.left() + bar.left), qRound(area.top()), qRound(width), qRound(area.height()),
              number_of(item_in(*placed.track, *bar.lane, bar.item), bars.new_items)});
        }
      }
    }
    return bars;
  }

  qsizetype number_of(const TimelineItem& item, QJsonArray& new_items) {
    const auto [entry, is_new] =
        numbers_.try_emplace({item.event, item.time.start, item.kind, item.device}, std::ssize(numbers_));
    if (!is_new) return entry->second;
    constexpr qsizetype longest = 120;
    const ItemDetails details = item_details(*lanes_, item);
    QJsonArray words{qt_text(details.title).left(longest), qt_text(details.meaning)};
    for (const Fact& fact : details.facts) words << qt_text(fact.label) << qt_text(fact.value).left(longest);
    new_items.append(words);
    return entry->second;
  }

  std::shared_ptr<const LaneIndex> lanes_;
  std::vector<PagePlace> places_;
  std::vector<QJsonArray> levels_;  ///< For each place.
  QJsonArray items_;
  std::map<std::tuple<EventId, Nanoseconds, LaneKind, std::uint32_t>, qsizetype>
      numbers_;  ///< Among the items.
  qsizetype budget_ = 0;
};

}  // namespace

QString packed_element(const QJsonObject& content) {
  // Qt puts four bytes of length before what is otherwise a plain zlib stream.
  return R"(<script type="application/octet-stream">)" +
         QString::fromLatin1(compressed(QJsonDocument(content)).mid(4).toBase64()) + "</script>\n";
}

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

PageTimelines::PageTimelines(qsizetype runs) : bytes_left_(page_timeline_bytes), runs_left_(runs) {}

std::shared_future<QString> PageTimelines::add(const PictureRequest& request,
                                               const std::vector<PagePlace>& places,
                                               const std::string& code) {
  const ThemeScope look(Look::Light);
  const LevelPainter painter(request);
  const auto keeper = std::make_shared<LevelKeeper>(request.lanes, places);
  queue_.add([this, keeper] { keeper->set_budget(bytes_left_ / runs_left_--); });
  std::vector<std::shared_future<bool>> wants_more(places.size());
  for (std::size_t level = 0; level < level_widths.size(); ++level) {
    const bool is_needed = level < levels_always_drawn;
    for (std::size_t place = 0; place < places.size(); ++place) {
      if (!is_needed && !wants_more[place].get()) continue;
      wants_more[place] =
          queue_.add([keeper, place, is_needed, painted = painter.paint(places[place], level)] {
            return keeper->offer(place, is_needed, *painted);
          });
    }
  }
  return queue_.add([this, keeper, legends = painter.legends(), text = qt_text(code)] {
    QJsonObject content = keeper->content();
    content["legends"] = legends;
    content["code"] = text;
    QString element = packed_element(content);
    // Base64 takes four characters for three bytes.
    bytes_left_ -= element.size() * 3 / 4;
    return element;
  });
}

}  // namespace copyscope
