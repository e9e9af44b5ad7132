#pragma once

#include "gui/state/selection.h"

namespace copyscope {

/// Changes what Selection::notes gives for that side, as one step of undo. The side must be a run of the
/// session.
void edit_notes(Document& document, const Selection& selection, std::size_t side, const QString& what,
                const std::function<void(std::vector<Note>&)>& change);

void edit_slide(Document& document, SlideIndex slide, const QString& what,
                const std::function<void(NamedView&)>& change);

}  // namespace copyscope
