#include "gui/panels/notes_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>

#include "gui/state/note_edits.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

NotesPanel::NotesPanel(Document& document, Selection& selection,
                       const QList<std::pair<QString, QAction*>>& adders)
    : document_(document),
      selection_(selection),
      list_(make_list("notes", "Notes")),
      hint_(make_paragraph(
          "Select something on the timeline and add a note to it, drag across a range and mark it, or "
          "Ctrl-drag an arrow. Drag a label to move it. Notes are saved with the session, and appear in its "
          "pictures.",
          "muted")) {
  list_->setColumnCount(3);
  list_->setHeaderHidden(true);
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list_->header()->setSectionResizeMode(1, QHeaderView::Stretch);
  QBoxLayout* buttons = make_row(nullptr, 6);
  for (const auto& [text, action] : adders) buttons->addWidget(make_action_button(text, action));
  buttons->addStretch();
  for (const auto& [text, key, act] : {std::tuple{"Reword", Qt::Key_F2, &NotesPanel::reword},
                                       {"Delete", Qt::Key_Delete, &NotesPanel::remove}}) {
    QAction* action = list_->addAction(text, key, this, act);
    action->setObjectName(QString(text).toLower() + "-note");
    action->setShortcutContext(Qt::WidgetShortcut);
    QPushButton* button = make_action_button(text, action);
    buttons->addWidget(button);
    button->setEnabled(false);
    connect(list_, &QTreeWidget::currentItemChanged, button,
            [button](const QTreeWidgetItem* item) { button->setEnabled(item != nullptr); });
  }
  QBoxLayout* column = make_column(this, 6, {20, 8, 20, 0});
  column->addLayout(buttons);
  column->addWidget(hint_);
  column->addWidget(list_, 1);
  setFocusProxy(list_);

  connect(&document, &Document::markup_changed, this, &NotesPanel::refresh);
  connect(&selection, &Selection::slide_changed, this, &NotesPanel::refresh);
  connect(list_, &QTreeWidget::itemSelectionChanged, this, &NotesPanel::go_to_current);
  connect(list_, &QTreeWidget::itemClicked, this, &NotesPanel::go_to_current);
  connect(list_, &QTreeWidget::itemDoubleClicked, this, &NotesPanel::reword);
}

void NotesPanel::refresh() {
  list_->setCurrentItem(nullptr);
  list_->clear();
  const auto add = [this](std::string_view kind, const std::string& text, Interval time) {
    auto* item = new QTreeWidgetItem(
        list_, {qt_text(kind) + "   ", qt_text(text),
                duration_text(time.start) + (time.length() > 0 ? " to " + duration_text(time.end) : "")});
    item->setTextAlignment(2, Qt::AlignRight | Qt::AlignVCenter);
    item->setToolTip(1, plain_tooltip(qt_text(text)));
    item->setFont(0, ui_font(12, true));
  };
  for (const std::size_t side : {0, 1}) {
    const char* whose = "";
    if (selection_.other()) whose = side == 0 ? "A: " : "B: ";
    for (const Note& note : selection_.notes(side))
      add(whose + std::string(name_of(note.kind)), note.text, note.time());
  }
  hint_->setVisible(list_->topLevelItemCount() == 0);
}

std::optional<std::pair<std::size_t, std::size_t>> NotesPanel::current_note() const {
  if (list_->currentItem() == nullptr) return std::nullopt;
  const auto row = static_cast<std::size_t>(list_->indexOfTopLevelItem(list_->currentItem()));
  const std::size_t upper = selection_.notes(0).size();
  if (row >= upper + selection_.notes(1).size()) return std::nullopt;
  return row < upper ? std::pair<std::size_t, std::size_t>(0, row)
                     : std::pair<std::size_t, std::size_t>(1, row - upper);
}

void NotesPanel::go_to_current() {
  if (const auto own = current_note())
    emit note_chosen(selection_.notes(own->first)[own->second], own->first);
}

void NotesPanel::reword() {
  const auto own = current_note();
  if (!own) return;
  ask_text(window(), "Reword", "Note:", list_->currentItem()->text(1),
           [this, side = own->first, at = own->second](const std::string& text) {
             edit_notes(document_, selection_, side, "Reword note", [&](std::vector<Note>& notes) {
               if (at < notes.size() && (!text.empty() || notes[at].kind != NoteKind::Text))
                 notes[at].text = text;
             });
           });
}

void NotesPanel::remove() {
  if (const auto own = current_note())
    edit_notes(document_, selection_, own->first, "Delete note", [&](std::vector<Note>& notes) {
      notes.erase(notes.begin() + static_cast<std::ptrdiff_t>(own->second));
    });
}

}  // namespace copyscope
