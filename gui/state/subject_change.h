// Changes of what the verdict and the findings are about, as steps that Undo reverses.
#pragma once

#include "gui/state/selection.h"

namespace copyscope {

/// `what` names the step in the Edit menu. A run must be on show.
void change_subject(Document& document, Selection& selection, const QString& what, Subject subject);

/// Keeps the subject's range. `rank` is a rank's number; with none, the straggler or the busiest is taken.
void analyse_rank(Document& document, Selection& selection, std::optional<std::uint32_t> rank);

}  // namespace copyscope
