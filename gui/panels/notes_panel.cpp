#include "gui/panels/notes_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

NotesPanel::NotesPanel(Document& document, Selection& selection,
                       const QList<std::pair<QString, QAction*>>& adders)
    : document_(document),
      selection_(selection),
      list_(new QTreeWidget),
      hint_(make_paragraph(
          "Select something on the timeline and add a note to it, drag across a range and mark it, or "
          "Ctrl-drag an arrow. They are saved with the session, and appear in its pictures.",
          "muted")) {
  list_->setObjectName("notes");
  list_->setAccessibleName("Views and notes");
  list_->setColumnCount(3);
  list_->setHeaderHidden(true);
  list_->setRootIsDecorated(false);
  list_->setAllColumnsShowFocus(true);
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list_->header()->setSectionResizeMode(1, QHeaderView::Stretch);
  QBoxLayout* buttons = make_row(nullptr, 6);
  const auto add_button = [&](const QString& text, QAction* action) {
    QPushButton* button = make_button(text, action->objectName() + "-button", "small");
    button->setFont(ui_font(12));
    button->setToolTip(action->text() + " (" + action->shortcut().toString() + ')');
    connect(button, &QPushButton::clicked, action, &QAction::trigger);
    buttons->addWidget(button);
    return button;
  };
  for (const auto& [text, action] : adders) add_button(text, action);
  buttons->addStretch();
  for (const auto& [text, key, act] : {std::tuple{"Reword", Qt::Key_F2, &NotesPanel::reword},
                                       {"Delete", Qt::Key_Delete, &NotesPanel::remove}}) {
    QAction* action = list_->addAction(text, key, this, act);
    action->setObjectName(QString(text).toLower() + "-note");
    action->setShortcutContext(Qt::WidgetShortcut);
    QPushButton* button = add_button(text, action);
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
  connect(&selection, &Selection::run_changed, this, &NotesPanel::refresh);
  connect(list_, &QTreeWidget::itemSelectionChanged, this, &NotesPanel::go_to_current);
  connect(list_, &QTreeWidget::itemClicked, this, &NotesPanel::go_to_current);
  connect(list_, &QTreeWidget::itemDoubleClicked, this, &NotesPanel::reword);
}

void NotesPanel::refresh() {
  list_->setCurrentItem(nullptr);
  list_->clear();
  const Markup markup = selection_.run() == nullptr ? Markup() : selection_.run()->markup;
  const auto add = [this](std::string_view kind, const std::string& text, Interval time) {
    auto* item = new QTreeWidgetItem(
        list_, {qt_text(kind) + "   ", qt_text(text),
                duration_text(time.start) + (time.length() > 0 ? " to " + duration_text(time.end) : "")});
    item->setTextAlignment(2, Qt::AlignRight | Qt::AlignVCenter);
    item->setToolTip(1, plain_tooltip(qt_text(text)));
    item->setFont(0, ui_font(12, true));
  };
  for (const NamedView& view : markup.views) add("view", view.name, view.time);
  for (const Note& note : markup.notes) add(name_of(note.kind), note.text, note.time());
  hint_->setVisible(list_->topLevelItemCount() == 0);
}

int NotesPanel::current_row() const {
  return list_->indexOfTopLevelItem(list_->currentItem());
}

void NotesPanel::go_to_current() {
  const int row = current_row();
  if (row < 0) return;
  const Markup& markup = selection_.run()->markup;
  row < std::ssize(markup.views) ? emit view_chosen(markup.views[row])
                                 : emit note_chosen(markup.notes[row - markup.views.size()]);
}

void NotesPanel::reword() {
  const int row = current_row();
  if (row < 0) return;
  ask_text(window(), "Reword", "Its text:", list_->currentItem()->text(1),
           [this, row, run = *selection_.index()](const std::string& text) {
             document_.edit_markup(run, "Reword note", [&](Markup& markup) {
               const std::int64_t note = row - std::ssize(markup.views);
               if (!text.empty() || (note >= 0 && markup.notes[note].kind != NoteKind::Text))
                 (note < 0 ? markup.views[row].name : markup.notes[note].text) = text;
             });
           });
}

void NotesPanel::remove() {
  const int row = current_row();
  if (row < 0) return;
  document_.edit_markup(*selection_.index(), "Delete note", [row](Markup& markup) {
    if (row < std::ssize(markup.views)) {
      markup.views.erase(markup.views.begin() + row);
    } else {
      markup.notes.erase(markup.notes.begin() + row - std::ssize(markup.views));
    }
  });
}

}  // namespace copyscope
