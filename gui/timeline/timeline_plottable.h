#pragma once

#include <qcustomplot.h>

#include "gui/timeline/frame.h"

namespace copyscope {

/// All of a timeline as one plottable. An item for each event would cost QCustomPlot quadratic time.
/// It fills the whole plot and draws its own ruler, so that pictures and larger text need no second layout.
class TimelinePlottable : public QCPAbstractPlottable {
 public:
  /// The plot takes ownership.
  explicit TimelinePlottable(QCustomPlot& plot) : QCPAbstractPlottable(plot.xAxis, plot.yAxis) {}

  Scene scene{.interactive = true};
  double scale = 1;  ///< From the frame's units to the plot's pixels.

  Frame frame() const;

  double selectTest(const QPointF& position, bool only_selectable, QVariant* details) const override;
  QCPRange getKeyRange(bool& found, QCP::SignDomain domain) const override;
  QCPRange getValueRange(bool& found, QCP::SignDomain domain, const QCPRange& keys) const override;

 protected:
  void draw(QCPPainter* painter) override;
  void drawLegendIcon(QCPPainter* /*painter*/, const QRectF& /*area*/) const override {}
  QRect clipRect() const override { return parentPlot()->viewport(); }
};

}  // namespace copyscope
