#pragma once

#include <QColor>
#include <QPointF>
#include <QString>

#include "gui/timeline/scene.h"

class QPainter;

namespace copyscope {

/// Swatches with their names, on as many lines as they need.
class Legend {
 public:
  explicit Legend(int width) : width_(width) {}

  /// With no valid colour, it is text alone.
  void add(const QColor& colour, const QString& name, bool hatched = false);
  void add_waiting(const QString& name);
  bool has_room_for(const QString& text) const;
  int height() const { return entries_.empty() ? 0 : static_cast<int>(next_.y()) + line_height + 6; }
  void paint(QPainter& painter, QPointF corner) const;

 private:
  static constexpr int line_height = 17;

  struct Entry {
    QColor colour;
    QString name;
    bool hatched = false;
    QPointF at;
    bool is_waiting = false;
  };

  int width_;
  QPointF next_;
  std::vector<Entry> entries_;
};

/// Names the colours that a scene uses.
Legend timeline_legend(const Scene& scene, int width);

}  // namespace copyscope
