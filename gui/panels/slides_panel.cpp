#include "gui/panels/slides_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>

#include "gui/state/note_edits.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

SlidesPanel::SlidesPanel(Document& document, Selection& selection, QAction* add, QAction* update)
    : document_(document),
      selection_(selection),
      list_(make_list("slides", "Slides")),
      hint_(make_paragraph(
          "A slide keeps what is on show: one run or two, the zoom, the tracks and the notes. F11 presents "
          "the slides, and Export writes them as a PDF, as pictures or in a web page.",
          "muted")) {
  list_->setColumnCount(3);
  list_->setHeaderHidden(true);
  list_->header()->setSectionResizeMode(QHeaderView::Stretch);
  list_->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
  QBoxLayout* buttons = make_row(nullptr, 6);
  const auto add_button = [&](const char* text, const char* name, const std::function<void()>& act) {
    QPushButton* button = make_small_button(text, name);
    connect(button, &QPushButton::clicked, this, act);
    buttons->addWidget(button);
    return button;
  };
  add_button("Add this view", "name-view-button", [add] {
    add->trigger();
  })->setToolTip("Adds what is on show as the last slide (V)");
  buttons->addStretch();
  needing_a_slide_ = {
      add_button("Update", "update-slide-button", [update] { update->trigger(); }),
      add_button("Title…", "slide-title", [this] { reword("Title", &NamedView::name); }),
      add_button("Caption…", "slide-caption", [this] { reword("Caption", &NamedView::caption); }),
      add_button("Up", "slide-up", [this] { move(false); }),
      add_button("Down", "slide-down", [this] { move(true); }),
      add_button("Delete", "slide-delete", [this] { remove(); })};
  needing_a_slide_.front()->setToolTip(
      "Gives the slide the zoom and the tracks that are on show now (Shift+V)");
  list_->addAction("Delete", Qt::Key_Delete, this, &SlidesPanel::remove)
      ->setShortcutContext(Qt::WidgetShortcut);
  QBoxLayout* column = make_column(this, 6, {20, 8, 20, 0});
  column->addLayout(buttons);
  column->addWidget(hint_);
  column->addWidget(list_, 1);
  setFocusProxy(list_);

  connect(&document, &Document::markup_changed, this, &SlidesPanel::refresh);
  connect(&selection, &Selection::slide_changed, this, &SlidesPanel::refresh);
  const auto show_chosen = [this] {
    const std::vector<SlideIndex> slides = slides_of(document_.session());
    const int row =
        list_->selectedItems().isEmpty() ? -1 : list_->indexOfTopLevelItem(list_->selectedItems().front());
    if (row >= 0 && row < std::ssize(slides)) selection_.show_slide(slides[row]);
  };
  connect(list_, &QTreeWidget::itemSelectionChanged, this, show_chosen, Qt::QueuedConnection);
  connect(list_, &QTreeWidget::itemClicked, this, show_chosen);
  connect(list_, &QTreeWidget::itemDoubleClicked, this, [this] { reword("Title", &NamedView::name); });
  refresh();
}

void SlidesPanel::refresh() {
  const QSignalBlocker quiet(list_);
  const Session& session = document_.session();
  const std::vector<SlideIndex> slides = slides_of(session);
  // The rows stay, as one of them may be under the pointer's button.
  while (list_->topLevelItemCount() > std::ssize(slides)) delete list_->topLevelItem(0);
  while (list_->topLevelItemCount() < std::ssize(slides)) new QTreeWidgetItem(list_);
  list_->clearSelection();
  for (int row = 0; row < std::ssize(slides); ++row) {
    QTreeWidgetItem* item = list_->topLevelItem(row);
    const std::optional<RunIndex> lower = compared_on(session, slides[row]);
    item->setText(0, QString("%1  ").arg(row + 1));
    item->setText(1, qt_text(slide_at(session, slides[row]).name));
    item->setFont(1, ui_font(13, true));
    item->setText(2, qt_text(session.run(slides[row].run).label() +
                             (lower ? ", over " + session.run(*lower).label() : "")));
    if (slides[row] == selection_.slide_index()) list_->setCurrentItem(item);
  }
  hint_->setVisible(slides.empty());
  for (QWidget* button : needing_a_slide_) button->setEnabled(selection_.slide() != nullptr);
}

void SlidesPanel::move(bool down) {
  const std::vector<SlideIndex> slides = slides_of(document_.session());
  const std::ptrdiff_t place = std::ranges::find(slides, selection_.slide_index()) - slides.begin();
  if (place == std::ssize(slides) || place == (down ? std::ssize(slides) - 1 : 0)) return;
  const double position = position_before(document_.session(), down ? place + 2 : place - 1);
  edit_slide(document_, slides[place], "Move slide",
             [position](NamedView& slide) { slide.position = position; });
}

void SlidesPanel::reword(const char* what, std::string NamedView::* text) {
  if (selection_.slide() == nullptr) return;
  ask_text(window(), "Change the slide", QString(what) + ':', qt_text(selection_.slide()->*text),
           [this, text](const std::string& typed) {
             if (selection_.slide() == nullptr || (typed.empty() && text == &NamedView::name)) return;
             edit_slide(document_, *selection_.slide_index(), "Reword slide",
                        [&](NamedView& slide) { slide.*text = typed; });
           });
}

void SlidesPanel::remove() {
  if (const std::optional<SlideIndex> slide = selection_.slide_index())
    document_.edit_markup(slide->run, "Delete slide", [&](Markup& markup) {
      markup.views.erase(markup.views.begin() + static_cast<std::ptrdiff_t>(slide->view));
    });
}

}  // namespace copyscope
