// Painting a whole timeline, for the screen and for pictures alike.
#pragma once

#include "gui/timeline/frame.h"

namespace copyscope {

void paint_frame(QPainter& painter, const Frame& frame);

/// Its parts. Marks are all that lies over the tracks: the selection, links, the measured range and the
/// cursor.
void paint_ruler(QPainter& painter, const Frame& frame);
void paint_notes(QPainter& painter, const Frame& frame);
void paint_marks(QPainter& painter, const Frame& frame);
/// A tick under `area`'s pixels that hold the start of a match.
void paint_matches(QPainter& painter, const QRectF& area, const std::vector<EventId>& matches,
                   const PixelGrid& grid);

struct NoteLabel {
  std::size_t pane = 0;
  std::size_t note = 0;  ///< Among the pane's.
  QRectF box;
  QString text;
};
/// Of the notes that are in view. They lie in rows of their own, and so cover neither an event nor each
/// other.
std::vector<NoteLabel> note_labels(const Frame& frame);

/// Where a click on a track's label pins it.
QRectF pin_area(const Frame& frame, const PlacedTrack& placed);

}  // namespace copyscope
