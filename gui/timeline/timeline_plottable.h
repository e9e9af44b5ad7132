#pragma once

#include <qcustomplot.h>

#include "gui/timeline/geometry.h"
#include "gui/timeline/track_layout.h"

namespace copyscope {

/// All of a timeline as one plottable. An item for each event would cost QCustomPlot quadratic time.
/// The key axis is in nanoseconds from the trace's start; the value axis is not used.
class TimelinePlottable : public QCPAbstractPlottable {
 public:
  struct Content {
    std::shared_ptr<const LaneIndex> index{};
    Grouping grouping = Grouping::Both;
    int scroll = 0;  ///< Pixels of tracks that are above the top.
    std::optional<TimelineItem> hovered{};
    std::optional<TimelineItem> selected{};
    std::vector<TimelineItem> related{};  ///< The selected event's call, or its work.
  };

  /// The plot takes ownership.
  explicit TimelinePlottable(QCustomPlot& plot);

  Content content;

  Viewport view() const;
  TrackLayout track_layout() const;
  std::optional<TimelineItem> item_at(QPointF position) const;
  /// Where an item is drawn: once for each track that has it.
  std::vector<QRectF> boxes_of(const TimelineItem& item) const;

  double selectTest(const QPointF& position, bool only_selectable, QVariant* details) const override;
  QCPRange getKeyRange(bool& found, QCP::SignDomain domain) const override;
  QCPRange getValueRange(bool& found, QCP::SignDomain domain, const QCPRange& keys) const override;

 protected:
  void draw(QCPPainter* painter) override;
  void drawLegendIcon(QCPPainter* painter, const QRectF& area) const override;
  QRect clipRect() const override;

 private:
  QRectF row_area(const PlacedTrack& placed, std::size_t row) const;
  void draw_tracks(QPainter& painter) const;
  void draw_outline(QPainter& painter, const TimelineItem& item, const QPen& pen) const;
};

}  // namespace copyscope
