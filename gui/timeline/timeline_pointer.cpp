// TimelinePlot's mouse and wheel.
#include <QToolTip>

#include "engine/app/report/item_details.h"
#include "engine/app/report/job_report.h"
#include "gui/theme/glossary.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/scene_painter.h"
#include "gui/timeline/timeline_plot.h"

namespace copyscope {
namespace {

QString item_tooltip(const LaneIndex& index, const TimelineItem& item) {
  const auto safe = [](const std::string& text) {
    constexpr int longest = 70;
    const QString whole = qt_text(text);
    return (whole.size() > longest ? whole.left(longest) + "…" : whole).toHtmlEscaped();
  };
  const ItemDetails details = item_details(index, item);
  QString html = "<b>" + safe(details.title) + "</b><table>";
  for (const Fact& fact : details.facts) {
    html += "<tr><td style='white-space:pre;color:" + theme().muted.name() + "'>" + safe(fact.label) +
            "  </td><td style='white-space:pre'>" + safe(fact.value) + "</td></tr>";
  }
  return html + "</table>";
}

QString track_tooltip(const Scene& scene, const PlacedTrack& placed) {
  const Track& track = *placed.track;
  if (!placed.is_rank()) return (qt_text(track.label) + '\n' + terms_in(qt_text(track.label))).trimmed();
  const Pane& pane = scene.panes[placed.pane];
  QString text =
      qt_text(track.section + ": its work on " + device_title(pane.index->ranks, track.device) + '.');
  if (track.rank == pane.straggler)
    text += "\nThe other ranks wait for this one most.";
  else if (pane.is_late(track.rank))
    text += "\nThis rank is about as late as the one that the others wait for most.";
  if (track.rank == pane.lead) text += "\nThe verdict and the findings are about it.";
  return text;
}

QString bandwidth_tooltip(const Frame& frame, const PlacedTrack& placed, double x) {
  const LaneIndex& index = *frame.scene().panes[placed.pane].index;
  const double left = x - frame.area().left();
  const Viewport view = frame.view_of(placed.pane);
  const PixelGrid pixel(index.trace, {view.time_at(left), view.time_at(left + 1), 1});
  const auto rate = [&](LaneKind direction) {
    return qt_text(format_bandwidth(
        std::max(0.0, bandwidth_by_pixel(index, placed.track->device, direction, pixel).front())));
  };
  return "Upload " + rate(LaneKind::Upload) + "\nDownload " + rate(LaneKind::Download);
}

std::optional<NoteLabel> label_under(const Frame& frame, QPointF position) {
  for (NoteLabel& label : note_labels(frame)) {
    if (label.box.contains(position)) return std::move(label);
  }
  return std::nullopt;
}

/// Null if an Undo or another run has taken it away during the drag.
Note* note_of(Scene& scene, const NoteLabel& label) {
  return label.pane < scene.panes.size() && label.note < scene.panes[label.pane].notes.size()
             ? &scene.panes[label.pane].notes[label.note]
             : nullptr;
}

}  // namespace

Note TimelinePlot::anchor_at(QPointF position) const {
  const Frame now = frame();
  const PlacedTrack* placed = now.track_at(position.y());
  const Nanoseconds time = now.snapped_time(position);
  return {.start = time, .end = time, .track = placed == nullptr ? "" : placed->track->key()};
}

void TimelinePlot::hover_at(std::optional<QPointF> position, QPoint screen_position) {
  const Frame now = frame();
  const PlacedTrack* placed = position ? now.track_at(position->y()) : nullptr;
  const bool on_labels = position && position->x() < now.area().left();
  const std::optional<Pick> pick = position ? now.pick_at(*position) : std::nullopt;
  const std::string track = on_labels && placed != nullptr ? placed->track->key() : "";
  if (on_labels && (placed != nullptr || now.heading_at(position->y()) != nullptr)) {
    setCursor(Qt::PointingHandCursor);
  } else {
    setCursor(position && label_under(now, *position) ? Qt::SizeHorCursor : Qt::ArrowCursor);
  }
  QString tip;
  if (!track.empty()) {
    tip = plain_tooltip(track_tooltip(scene(), *placed) + (pin_area(now, *placed).contains(*position)
                                                               ? "\nClick to pin or unpin (P)"
                                                               : "\nClick to fold or unfold (X)"));
  } else if (placed != nullptr && placed->track->group == TrackGroup::Bandwidth) {
    tip = bandwidth_tooltip(now, *placed, position->x());
  } else if (pick) {
    if (pick == scene().hovered) return;
    tip = item_tooltip(*scene().panes[pick->side].index, pick->item);
  }
  QToolTip::showText(screen_position, tip, this);
  if (pick == scene().hovered && track == scene().hovered_track) return;
  edit([&](Scene& scene) {
    scene.hovered = pick;
    scene.hovered_track = track;
  });
}

void TimelinePlot::wheelEvent(QWheelEvent* event) {
  constexpr double notch = 120;
  // What one notch does: it pans by a share of the view, zooms by a factor, or scrolls by pixels.
  constexpr double pan_share = 0.1;
  constexpr double zoom_factor = 1.3;
  constexpr double scroll_pixels = 40;
  const QPointF turn = QPointF(event->angleDelta()) / notch;
  hover_at(std::nullopt);
  const Frame now = frame();
  if (std::abs(turn.x()) > std::abs(turn.y()) || event->modifiers().testFlag(Qt::ShiftModifier)) {
    pan(-pan_share * (turn.x() + turn.y()));
  } else if (event->modifiers().testFlag(Qt::ControlModifier) || now.most_scroll() == 0) {
    show_view(now.view().zoomed(
                  std::pow(zoom_factor, turn.y()),
                  std::clamp<double>(position_of(event).x() - now.area().left(), 0, now.view().width)),
              true);
  } else {
    set_scroll(scene().scroll - static_cast<int>(scroll_pixels * turn.y()));
  }
  event->accept();
}

void TimelinePlot::mousePressEvent(QMouseEvent* event) {
  Drag::Does does = Drag::Does::Measure;
  if (event->button() != Qt::LeftButton || event->modifiers().testFlag(Qt::ShiftModifier)) {
    does = Drag::Does::Pan;
  } else if (event->modifiers().testFlag(Qt::ControlModifier)) {
    does = Drag::Does::DrawArrow;
  }
  drag_ = {does, position_of(event), anchor_at(position_of(event)), view(), scene().scroll};
  if (does == Drag::Does::Measure) drag_->label = label_under(frame(), drag_->from);
  if (drag_->label) drag_->does = Drag::Does::MoveLabel;
}

void TimelinePlot::drag_to(QPointF position) {
  constexpr double least_drag = 4;
  const QPointF moved = position - drag_->from;
  if (!drag_->moved && moved.manhattanLength() < least_drag) return;
  if (!std::exchange(drag_->moved, true)) hover_at(std::nullopt);
  if (drag_->does == Drag::Does::Pan) {
    setCursor(Qt::ClosedHandCursor);
    set_scroll(drag_->scroll - static_cast<int>(moved.y()));
    show_view(drag_->view.panned(-moved.x()), true);
    return;
  }
  if (drag_->label) {
    const Nanoseconds time = frame().time_at(drag_->label->box.center().x() + moved.x());
    edit([&](Scene& scene) {
      if (Note* note = note_of(scene, *drag_->label)) note->label_at = time;
    });
    return;
  }
  const Note end = anchor_at(position);
  const Note drawn{NoteKind::Arrow, "", drag_->anchor.start, end.start, drag_->anchor.track, end.track};
  edit([&](Scene& scene) {
    if (drag_->does == Drag::Does::Measure) scene.measured = drawn.time();
    if (drag_->does == Drag::Does::DrawArrow) scene.unfinished_arrow = drawn;
  });
}

void TimelinePlot::mouseMoveEvent(QMouseEvent* event) {
  if (drag_) {
    drag_to(position_of(event));
  } else {
    hover_at(position_of(event), event->globalPosition().toPoint());
  }
}

void TimelinePlot::click_at(QPointF position) {
  const Frame now = frame();
  const PlacedTrack* placed = now.track_at(position.y());
  if (placed != nullptr) scroll_to(*placed);
  if (position.x() >= now.area().left()) {
    const std::optional<Pick> pick = now.pick_at(position);
    emit measured(std::nullopt);
    emit picked(pick);
  } else if (placed != nullptr && pin_area(now, *placed).contains(position)) {
    toggle_pinned(placed->track->key());
  } else if (placed != nullptr) {
    toggle_folded(placed->track->key());
  } else if (const PlacedHeading* heading = now.heading_at(position.y())) {
    toggle_folded(heading->key);
  }
}

void TimelinePlot::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  if (!drag) return;
  unsetCursor();
  if (!drag->moved && event->button() == Qt::LeftButton) {
    click_at(position_of(event));
  } else if (!drag->moved && event->button() == Qt::RightButton) {
    const Frame now = frame();
    if (const PlacedTrack* placed = now.track_at(drag->from.y())) scroll_to(*placed);
    if (const std::optional<Pick> pick = now.pick_at(drag->from)) emit picked(pick);
    emit menu_requested(event->globalPosition().toPoint(), drag->anchor);
  } else if (drag->label) {
    if (const Note* note = note_of(timeline_->scene, *drag->label); note != nullptr && note->label_at)
      emit label_moved(drag->label->pane, drag->label->note, *note->label_at);
  } else if (drag->does == Drag::Does::Measure) {
    const std::optional<Interval> range = scene().measured;
    emit picked(std::nullopt);
    emit measured(range);
  } else if (drag->does == Drag::Does::DrawArrow && scene().unfinished_arrow) {
    // Escape, or a new run on show, may have taken the arrow away while the button was down.
    const Note arrow = *scene().unfinished_arrow;
    edit([](Scene& scene) { scene.unfinished_arrow.reset(); });
    if (const Frame now = frame(); const PlacedTrack* placed = now.track_at(drag->from.y()))
      scroll_to(*placed);
    emit arrow_drawn(arrow);
  }
}

void TimelinePlot::mouseDoubleClickEvent(QMouseEvent* event) {
  const Frame now = frame();
  if (position_of(event).x() < now.area().left()) {
    mousePressEvent(event);
    return;
  }
  if (const std::optional<Pick> pick = now.pick_at(position_of(event))) {
    fit(scene().on_axis(*pick));
  } else {
    show_all();
  }
}

void TimelinePlot::leaveEvent(QEvent* /*event*/) {
  hover_at(std::nullopt);
}

}  // namespace copyscope
