// What every QCustomPlot of ours needs. Include it only where that header is in use anyway.
#pragma once

#include <qcustomplot.h>

#include "gui/theme/theme.h"

namespace copyscope {

class ThemedPlot : public QCustomPlot {
 protected:
  /// A layout that is short of room may give a plot no height, as when presenting ends, and QCustomPlot would
  /// then paint on a buffer that does not exist. So it has a least size.
  ThemedPlot() { setMinimumSize(1, 1); }

  /// Draws everything anew. It is called when the theme changes.
  virtual void rebuild() = 0;

  void paintEvent(QPaintEvent* event) override {
    // QCustomPlot reads the screen's pixel ratio only once, and a window may change screens.
    if (!qFuzzyCompare(bufferDevicePixelRatio(), devicePixelRatioF())) {
      setBufferDevicePixelRatio(devicePixelRatioF());
      replot(rpQueuedRefresh);
    }
    QCustomPlot::paintEvent(event);
  }

  void changeEvent(QEvent* event) override {
    if (event->type() == QEvent::StyleChange) rebuild();
    QCustomPlot::changeEvent(event);
  }
};

/// Labels and a horizontal grid, with no lines or ticks of their own, in the theme's colours.
inline void dress_axes(QCustomPlot& plot) {
  plot.setBackground(theme().paper);
  for (QCPAxis* axis : {plot.xAxis, plot.yAxis}) {
    axis->setTickLabelFont(ui_font(11));
    axis->setLabelFont(ui_font(12));
    axis->setTickLabelColor(theme().muted);
    axis->setLabelColor(theme().muted);
    axis->setBasePen(Qt::NoPen);
    axis->setTickPen(Qt::NoPen);
    axis->setSubTicks(false);
    axis->setPadding(axis == plot.xAxis ? 8 : 18);
  }
  plot.xAxis->grid()->setVisible(false);
  plot.yAxis->grid()->setPen(QPen(theme().grid, 0));
  plot.yAxis->grid()->setZeroLinePen(QPen(theme().line, 0));
  plot.yAxis->ticker()->setTickCount(4);
}

}  // namespace copyscope
