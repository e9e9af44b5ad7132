#include "gui/timeline/timeline_plottable.h"

#include "gui/timeline/scene_painter.h"

namespace copyscope {

Frame TimelinePlottable::frame() const {
  return {scene, {{}, parentPlot()->viewport().size() / scale}};
}

void TimelinePlottable::draw(QCPPainter* painter) {
  // QCPPainter shifts antialiased drawing by half a pixel, which suits lines but blurs boxes.
  painter->setAntialiasing(false);
  painter->scale(scale, scale);
  paint_frame(*painter, frame());
}

double TimelinePlottable::selectTest(const QPointF& position, bool /*only_selectable*/,
                                     QVariant* /*details*/) const {
  return frame().pick_at(position / scale) ? 0 : -1;
}

QCPRange TimelinePlottable::getKeyRange(bool& found, QCP::SignDomain /*domain*/) const {
  found = !scene.panes.empty();
  return {0, static_cast<double>(scene.length())};
}

QCPRange TimelinePlottable::getValueRange(bool& found, QCP::SignDomain /*domain*/,
                                          const QCPRange& /*keys*/) const {
  found = false;
  return {};
}

}  // namespace copyscope
