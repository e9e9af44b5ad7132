#include "gui/state/note_edits.h"

namespace copyscope {

void edit_notes(Document& document, const Selection& selection, std::size_t side, const QString& what,
                const std::function<void(std::vector<Note>&)>& change) {
  if (selection.slide() != nullptr && selection.slide()->notes) {
    edit_slide(document, *selection.slide_index(), what,
               [&](NamedView& slide) { change(slide.notes->at(side)); });
  } else if (const std::optional<RunIndex> run = side == 0 ? selection.index() : selection.other_index()) {
    document.edit_markup(*run, what, [&](Markup& markup) { change(markup.notes); });
  }
}

void edit_slide(Document& document, SlideIndex slide, const QString& what,
                const std::function<void(NamedView&)>& change) {
  document.edit_markup(slide.run, what, [&](Markup& markup) { change(markup.views.at(slide.view)); });
}

}  // namespace copyscope
