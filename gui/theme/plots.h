// What every QCustomPlot of ours needs. Include it only where that header is in use anyway.
#pragma once

#include <qcustomplot.h>

#include "gui/theme/theme.h"

namespace copyscope {

/// Call in the constructor. A layout that is short of room may give a plot no height, as when presenting
/// ends, and QCustomPlot then tries to paint on a buffer that does not exist.
inline void keep_paintable(QCustomPlot& plot) {
  plot.setMinimumSize(1, 1);
}

/// Call before painting. QCustomPlot reads the screen's pixel ratio only once, and a window may change
/// screens.
inline void keep_sharp(QCustomPlot& plot) {
  if (qFuzzyCompare(plot.bufferDevicePixelRatio(), plot.devicePixelRatioF())) return;
  plot.setBufferDevicePixelRatio(plot.devicePixelRatioF());
  plot.replot(QCustomPlot::rpQueuedRefresh);
}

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
