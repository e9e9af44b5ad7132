// TimelineView's row of controls, with their keys, and its context menu.
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/navigation.h"
#include "gui/timeline/subject_controls.h"
#include "gui/timeline/teaching.h"
#include "gui/timeline/timeline_plot.h"
#include "gui/timeline/timeline_view.h"
#include "profiling/base/text.h"

namespace copyscope {

void TimelineView::add_search(QBoxLayout& row) {
  QLabel* status = make_label("", "muted", 12);
  status->setObjectName("search-status");
  status->setMaximumWidth(130);
  query_->setObjectName("search");
  query_->setAccessibleName("Search the events");
  query_->setPlaceholderText("Search  /");
  query_->setToolTip(plain_tooltip(search_help));
  query_->setFont(ui_font(12));
  query_->setFixedSize(130, 22);
  row.addWidget(status);
  row.addWidget(query_);
  add_separator(*plot_);
  add_key(*plot_, "Search…", "find", {Qt::Key_Slash, Qt::CTRL | Qt::Key_F}, [this] {
    query_->setFocus();
    query_->selectAll();
  });
  add_key(*plot_, "Next Match", "find-next", {Qt::Key_F3}, [this] { search_.step(true); });
  add_key(*plot_, "Previous Match", "find-previous", {Qt::SHIFT | Qt::Key_F3},
          [this] { search_.step(false); });
  connect(query_, &QLineEdit::textEdited, &search_, &Search::set_text);
  connect(query_, &QLineEdit::returnPressed, this,
          [this] { search_.step(!QApplication::keyboardModifiers().testFlag(Qt::ShiftModifier)); });
  connect(&search_, &Search::text_changed, this, [this] {
    if (query_->text() != search_.text()) query_->setText(search_.text());
  });
  const auto show_status = [this, status] {
    status->setText(search_.status());
    status->setToolTip(plain_tooltip(search_.status()));
  };
  connect(&selection_, &Selection::pick_changed, this, show_status);
  connect(&search_, &Search::matches_changed, this, [this, show_status] {
    show_status();
    plot_->edit([this](Scene& scene) { scene.matches = search_.matches(); });
  });
}

QWidget* TimelineView::make_controls(Document& document) {
  auto* controls = new QWidget;
  QBoxLayout* row = make_row(controls, 4, {20, 0, 20, 2});
  row->addWidget(note_, 1);
  for (QWidget* button : add_subject_controls(*plot_, document, selection_)) row->addWidget(button);
  add_search(*row);
  row->addSpacing(6);
  auto* group = new QActionGroup(this);
  const std::initializer_list<std::tuple<Grouping, const char*, const char*>> choices{
      {Grouping::Engines, "Engines", "Tracks by Engine"},
      {Grouping::Streams, "Streams", "Tracks by Stream"},
      {Grouping::Both, "Both", "Tracks by Engine and by Stream"}};
  for (const auto& [grouping, short_name, long_name] : choices) {
    QAction* action = add_key(*this, long_name, "", {QKeySequence(Qt::Key_1 + static_cast<int>(grouping))},
                              [this, chosen = grouping] {
                                plot_->edit([chosen](Scene& scene) { scene.tracks.grouping = chosen; });
                              });
    action->setCheckable(true);
    grouping_actions_.append(group->addAction(action));
    QPushButton* button = make_choice_button(short_name, QString("tracks-") + QString(short_name).toLower());
    button->setToolTip(long_name);
    row->addWidget(button);
    connect(action, &QAction::toggled, button, &QPushButton::setChecked);
    connect(button, &QPushButton::clicked, action, &QAction::trigger);
  }
  add_key(*this, "Arrows from Every Call, When Zoomed In", "all-links", {Qt::Key_L}, [this] {
    plot_->edit([](Scene& scene) { scene.all_links = !scene.all_links; });
  })->setCheckable(true);
  add_separator(*this);
  for (const char* part : {"figures", "causes", "legend"}) {
    QAction* action =
        add_key(*this, QString("Leave Out the ") + qt_text(capitalized(part)), "", {}, [this, part] {
          plot_->edit([part](Scene& scene) {
            if (scene.tracks.left_out.erase(part) == 0) scene.tracks.left_out.insert(part);
          });
        });
    action->setObjectName(QString("leave-out-") + part);
    action->setCheckable(true);
    connect(this, &TimelineView::parts_changed, action,
            [action, part](const TrackChoices& now) { action->setChecked(!now.shows(part)); });
  }
  row->addSpacing(4);
  for (const auto& [glyph, name] : {std::pair{"−", "zoom-out"}, {"+", "zoom-in"}, {"↔", "show-all"}}) {
    auto* action = plot_->findChild<QAction*>(name);
    QToolButton* button = make_glyph_button(glyph, QString(name) + "-button", text_with_key(*action));
    button->setFocusPolicy(Qt::NoFocus);
    connect(button, &QToolButton::clicked, action, &QAction::trigger);
    row->addWidget(button);
  }
  return controls;
}

void TimelineView::show_menu(QPoint screen_position, const Note& here) {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction("Add a Note Here…", this, [this, here] { teaching_->add_note(here); });
  for (const char* name :
       {"mark", "name-view", "", "analyse-range", "analyse-whole", "analyse-rank", "", "fit", "show-all",
        "to-call", "to-work", "to-blocker", "", "fold", "pin", "leave-out-track", "reset-tracks"}) {
    if (*name == '\0') {
      menu->addSeparator();
    } else {
      menu->addAction(plot_->findChild<QAction*>(name));
    }
  }
  menu->popup(screen_position);
}

}  // namespace copyscope
