// Finds things on the real window's timeline.
#pragma once

#include "gui/timeline/timeline_plot.h"
#include "tests/gui/window_driver.h"

namespace copyscope {

class Timeline : public Window {
 protected:
  TimelinePlot* plot() const { return find<TimelinePlot>(); }
  Viewport view() const { return plot()->view(); }
  const Scene& scene() const { return plot()->scene(); }
  const TimelineItem& picked() { return window.selection().pick().value().item; }

  void show_run(const char* lesson, std::size_t run) {
    window.document().reset(open_lesson(lesson), "");
    show_alone(run);
    plot()->setFocus();
  }

  /// The middle one of the first lane of that kind.
  TimelineItem some(LaneKind kind) {
    for (const Track& track : window.selection().lanes()->tracks) {
      for (const Row& row : track.rows) {
        for (const Lane& lane : row.lanes) {
          if (lane.kind() == kind) return item_in(track, lane, lane.size() / 2);
        }
      }
    }
    throw std::runtime_error("no such lane");
  }

  QRectF box_of(const TimelineItem& item) const { return plot()->frame().boxes_of({item}).at(0).rect; }
  QPoint middle_of(const TimelineItem& item) const { return box_of(item).center().toPoint(); }

  static void drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
    QTest::mouseMove(widget, to);
    QTest::mouseRelease(widget, Qt::LeftButton, modifiers, to);
  }

  void answer_with(const QString& text) {
    auto* entry = find<QInputDialog>()->findChild<QLineEdit*>();
    entry->selectAll();
    QTest::keyClicks(entry, text);
    QTest::keyClick(entry, Qt::Key_Return);
    focus_window();
  }
};

}  // namespace copyscope
