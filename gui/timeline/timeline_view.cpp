#include "gui/timeline/timeline_view.h"

#include "engine/report/verdict.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/timeline_plot.h"

namespace copyscope {

TimelineView::TimelineView(Selection& selection)
    : selection_(selection),
      plot_(new TimelinePlot),
      scroll_bar_(new QScrollBar(Qt::Vertical)),
      pages_(new QStackedLayout),
      note_(new ElidedLabel("muted", 12)),
      placeholder_(make_paragraph("", "muted", 14)) {
  auto* page = new QWidget;
  QBoxLayout* column = make_column(page, 0);
  QBoxLayout* row = make_row(nullptr, 0);
  row->addWidget(plot_, 1);
  row->addWidget(scroll_bar_);
  add_navigation();
  column->addLayout(make_controls());
  column->addLayout(row, 1);
  placeholder_->setObjectName("timeline-placeholder");
  placeholder_->setAlignment(Qt::AlignCenter);
  placeholder_->setMargin(30);
  pages_->addWidget(placeholder_);
  pages_->addWidget(page);
  setLayout(pages_);
  setMinimumHeight(170);

  connect(&selection, &Selection::lanes_changed, this, &TimelineView::show_lanes);
  connect(&selection, &Selection::item_changed, this, [this] { plot_->set_selected(selection_.item()); });
  connect(&selection, &Selection::reveal_requested, this, [this] { plot_->reveal(selection_.item()->time); });
  connect(plot_, &TimelinePlot::picked, &selection, &Selection::select);
  connect(scroll_bar_, &QScrollBar::valueChanged, plot_, &TimelinePlot::set_scroll);
  connect(plot_, &TimelinePlot::view_changed, this, [this] {
    const QSignalBlocker quiet(scroll_bar_);
    scroll_bar_->setRange(0, plot_->most_scroll());
    scroll_bar_->setPageStep(plot_->height());
    scroll_bar_->setValue(plot_->timeline().content.scroll);
    scroll_bar_->setVisible(plot_->most_scroll() > 0);
  });
  set_grouping(grouping_);
  show_lanes();
}

void TimelineView::add_navigation() {
  // Plain letters reach these only while no text field has the focus.
  const auto add = [this](const char* text, const char* name, const QList<QKeySequence>& keys,
                          const std::function<void()>& act) {
    QAction* action = addAction(text);
    action->setObjectName(name);
    action->setShortcuts(keys);
    connect(action, &QAction::triggered, this, act);
  };
  add("Zoom In", "zoom-in", {Qt::Key_W, Qt::Key_Plus, Qt::Key_Equal}, [this] { plot_->zoom(1.6); });
  add("Zoom Out", "zoom-out", {Qt::Key_S, Qt::Key_Minus}, [this] { plot_->zoom(1 / 1.6); });
  add("Pan Left", "pan-left", {Qt::Key_A}, [this] { plot_->pan(-0.15); });
  add("Pan Right", "pan-right", {Qt::Key_D}, [this] { plot_->pan(0.15); });
  add("Fit Selection", "fit", {Qt::Key_F},
      [this] { selection_.item() ? plot_->fit(selection_.item()->time) : plot_->show_all(); });
  add("Show All", "show-all", {Qt::Key_Home}, [this] { plot_->show_all(); });
  add("Clear Selection", "clear-selection", {Qt::Key_Escape}, [this] { selection_.select(std::nullopt); });
  addAction("")->setSeparator(true);
}

QLayout* TimelineView::make_controls() {
  QBoxLayout* row = make_row(nullptr, 4, {20, 0, 20, 2});
  row->addWidget(note_, 1);
  auto* group = new QActionGroup(this);
  const std::initializer_list<std::tuple<Grouping, const char*, const char*>> choices{
      {Grouping::Engines, "Engines", "Tracks by Engine"},
      {Grouping::Streams, "Streams", "Tracks by Stream"},
      {Grouping::Both, "Both", "Tracks by Engine and by Stream"}};
  for (const auto& [grouping, short_name, long_name] : choices) {
    QAction* action = group->addAction(addAction(long_name));
    action->setCheckable(true);
    grouping_actions_.append(action);
    QPushButton* button =
        make_button(short_name, QString("tracks-") + QString(short_name).toLower(), "small");
    button->setFont(ui_font(12));
    button->setCheckable(true);
    button->setAutoExclusive(true);
    button->setToolTip(long_name);
    row->addWidget(button);
    connect(action, &QAction::triggered, this, [this, chosen = grouping] { set_grouping(chosen); });
    connect(action, &QAction::toggled, button, &QPushButton::setChecked);
    connect(button, &QPushButton::clicked, action, &QAction::trigger);
  }
  row->addSpacing(8);
  for (const auto& [glyph, name] : {std::pair{"−", "zoom-out"}, {"+", "zoom-in"}, {"↔", "show-all"}}) {
    auto* action = findChild<QAction*>(name);
    QToolButton* button = make_glyph_button(glyph, QString(name) + "-button",
                                            action->text() + " (" + action->shortcut().toString() + ")");
    connect(button, &QToolButton::clicked, action, &QAction::trigger);
    row->addWidget(button);
  }
  return row;
}

void TimelineView::set_grouping(Grouping grouping) {
  grouping_ = grouping;
  grouping_actions_.at(static_cast<int>(grouping))->setChecked(true);
  plot_->set_grouping(grouping);
}

std::pair<double, double> TimelineView::range() const {
  const Viewport view = plot_->timeline().view();
  return {view.start, view.end};
}

void TimelineView::show_lanes() {
  plot_->set_lanes(selection_.lanes());
  const Run* run = selection_.run();
  note_->setText(run == nullptr         ? ""
                 : selection_.loading() ? "Loading the timeline…"
                                        : qt_text(tracing_note(*run)));
  QString why = selection_.load_error();
  if (run == nullptr) why = "Compose an experiment on the left, then press Run.\nIts timeline appears here.";
  if (run != nullptr && !run->trace)
    why = run->diagnostics.empty() ? "This run has no timeline." : qt_text(run->diagnostics.back().message);
  placeholder_->setText(why);
  pages_->setCurrentIndex(why.isEmpty() ? 1 : 0);
}

}  // namespace copyscope
