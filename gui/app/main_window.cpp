#include "gui/app/main_window.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QMenuBar>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabWidget>

#include "gui/app/dialogs.h"
#include "gui/app/file_actions.h"
#include "gui/app/lessons_page.h"
#include "gui/app/run_bar.h"
#include "gui/charts/chart_view.h"
#include "gui/composer/composer.h"
#include "gui/panels/details_panel.h"
#include "gui/panels/machine_panel.h"
#include "gui/panels/run_list.h"
#include "gui/panels/verdict_bar.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/timeline_view.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// In the order of Grouping, as a session stores it.
constexpr std::array<std::string_view, 3> grouping_names{"engines", "streams", "both"};

struct Pane {
  QWidget* widget;
  int size;
  int stretch;
};

QSplitter* make_splitter(Qt::Orientation orientation, std::initializer_list<Pane> panes) {
  auto* splitter = new QSplitter(orientation);
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  QList<int> sizes;
  for (const Pane& pane : panes) {
    splitter->addWidget(pane.widget);
    splitter->setStretchFactor(splitter->count() - 1, pane.stretch);
    sizes.append(pane.size);
  }
  splitter->setSizes(sizes);
  return splitter;
}

QWidget* on_paper(std::initializer_list<QWidget*> widgets) {
  auto* sheet = new QWidget;
  sheet->setProperty("role", "paper");
  QBoxLayout* column = make_column(sheet, 0);
  for (QWidget* widget : widgets) column->addWidget(widget, widget == *std::rbegin(widgets) ? 1 : 0);
  return sheet;
}

}  // namespace

MainWindow::MainWindow(const QString& file)
    : composer_(new Composer(document_)),
      timeline_(new TimelineView(selection_)),
      chart_(new ChartView(document_, selection_)) {
  const auto picture = [this] {
    PictureRequest request{.run = selection_.index()->run,
                           .lanes = selection_.lanes(),
                           .grouping = timeline_->grouping(),
                           .parameter = chart_->parameter(),
                           .metric = chart_->figure()};
    if (request.lanes) request.range = timeline_->range();
    return request;
  };
  files_ = new FileActions(this, document_, selection_, control_, {[this] { return view_state(); }, picture});
  lay_out_panels();
  add_lessons_page();
  add_menus();
  add_status_bar();
  resize(QSize(1600, 960).boundedTo(screen()->availableSize()));

  connect(&document_, &Document::was_reset, this, &MainWindow::restore_view_state);
  connect(&document_, &Document::file_changed, this, [this] {
    setWindowTitle(files_->document_name().replace("[*]", "[*][*]") + "[*] – Copyscope");
    setWindowModified(document_.modified());
  });
  connect(&document_.draft(), &Draft::refused, this,
          [this](const QString& reason) { show_error(this, "Cannot do that", reason); });
  connect(&control_, &RunControl::failed, this,
          [this](const QString& message) { show_error(this, "Cannot run", message); });
  connect(&control_, &RunControl::started, &selection_, &Selection::start_following);
  connect(&control_, &RunControl::finished, &selection_, &Selection::finish_following);

  file.isEmpty() ? document_.reset(open_lesson(first_lesson), "") : files_->open(file);
  control_.find_gpus();
  timeline_->setFocus();
}

MainWindow::~MainWindow() {
  // The panels refer to the state, so they must go first; Qt would delete them last.
  for (QObject* child : findChildren<QObject*>()) child->blockSignals(true);
  delete takeCentralWidget();
  delete files_;
}

void MainWindow::lay_out_panels() {
  QSplitter* left = make_splitter(
      Qt::Vertical, {{composer_, 490, 1}, {new RunList(document_, selection_, control_), 130, 1}});
  auto* tabs = new QTabWidget;
  tabs->setObjectName("tabs");
  tabs->addTab(chart_, "Chart");
  tabs->addTab(new MachinePanel(control_), "Machine");
  QSplitter* middle = make_splitter(
      Qt::Vertical,
      {{on_paper({new VerdictBar(selection_), timeline_}), 530, 5}, {on_paper({tabs}), 350, 3}});
  auto* right = new DetailsPanel(document_, selection_);
  left->setMinimumWidth(290);
  middle->setMinimumWidth(480);
  right->setMinimumWidth(240);
  connect(right, &DetailsPanel::run_requested, this, &MainWindow::run);
  connect(&control_, &RunControl::gpus_found, right,
          [right](const Hello& hello) { right->set_has_gpu(!hello.devices.empty()); });
  pages_ = new QStackedWidget;
  pages_->addWidget(make_splitter(Qt::Horizontal, {{left, 324, 0}, {middle, 600, 1}, {right, 280, 0}}));
  setCentralWidget(pages_);
}

void MainWindow::add_lessons_page() {
  auto* page = new LessonsPage;
  pages_->addWidget(page);
  show_lessons_ = new QAction("&Lessons", this);
  show_lessons_->setObjectName("lessons");
  show_lessons_->setShortcut(Qt::CTRL | Qt::Key_L);
  show_lessons_->setCheckable(true);
  connect(show_lessons_, &QAction::toggled, this,
          [this](bool shown) { pages_->setCurrentIndex(shown ? 1 : 0); });
  const auto leave = [this] { show_lessons_->setChecked(false); };
  connect(&document_, &Document::was_reset, this, leave);
  connect(&control_, &RunControl::started, this, leave);
  connect(page, &LessonsPage::chosen, this, [this](const QString& name) {
    files_->after_saving_or_discarding(
        [this, name] { document_.reset(open_lesson(name.toStdString()), ""); });
  });
}

void MainWindow::add_menus() {
  files_->fill_menu(*menuBar()->addMenu("&File"));

  QMenu* edit = menuBar()->addMenu("&Edit");
  QAction* undo = document_.draft().history().createUndoAction(this);
  QAction* redo = document_.draft().history().createRedoAction(this);
  undo->setShortcuts(QKeySequence::Undo);
  redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
  edit->addActions({undo, redo});
  edit->addSeparator();
  edit->addAction("Edit as &Text…", Qt::CTRL | Qt::Key_T, composer_, &Composer::edit_as_text);

  QMenu* run_menu = menuBar()->addMenu("&Run");
  QAction* start = run_menu->addAction("&Run", this, &MainWindow::run);
  QAction* stop = run_menu->addAction("&Stop", Qt::SHIFT | Qt::Key_F5, &control_, &RunControl::stop);
  start->setShortcuts({Qt::Key_F5, Qt::CTRL | Qt::Key_R});
  start->setObjectName("run");
  stop->setObjectName("stop");
  const auto enable = [this, start, stop] {
    start->setEnabled(!control_.running());
    stop->setEnabled(control_.running());
  };
  connect(&control_, &RunControl::started, this, enable);
  connect(&control_, &RunControl::finished, this, enable);
  enable();
  run_bar_ = new RunBar(control_, start, stop, show_lessons_, files_->export_menu());
  addToolBar(run_bar_);

  QMenu* view = menuBar()->addMenu("&View");
  view->addAction(show_lessons_);
  view->addSeparator();
  view->addActions(timeline_->actions());
  view->addSeparator();
  QAction* dark = view->addAction("&Dark Theme", this, [](bool chosen) {
    QSettings().setValue("dark", chosen);
    apply_theme(chosen);
  });
  dark->setObjectName("dark-theme");
  dark->setCheckable(true);
  dark->setChecked(theme().dark);

  QMenu* help = menuBar()->addMenu("&Help");
  help->addAction("&Keys and Mouse", Qt::Key_Question, this, [this] { show_keys(this); });
  help->addAction("&About Copyscope", this, [this] { show_about(this); });
}

void MainWindow::add_status_bar() {
  auto* source = new ElidedLabel("muted", 12);
  auto* message = new ElidedLabel("muted", 12);
  source->setObjectName("status-source");
  message->setObjectName("status-message");
  source->setContentsMargins(10, 0, 0, 0);
  message->setContentsMargins(0, 0, 10, 0);
  message->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  statusBar()->setSizeGripEnabled(false);
  statusBar()->addPermanentWidget(source, 1);
  statusBar()->addPermanentWidget(message, 1);
  connect(files_, &FileActions::status, message, &QLabel::setText);
  connect(&document_.draft(), &Draft::changed, message, &QLabel::clear);
  connect(&selection_, &Selection::run_changed, source, [this, source] {
    const Run* run = selection_.run();
    std::string text = run == nullptr ? "" : selection_.sweep()->provenance();
    if (run != nullptr && run->trace) text += " · " + counted(run->trace->events, "event");
    if (run != nullptr && run->traced_time) text += " · " + counted(run->lost.total(), "record") + " lost";
    source->setText(qt_text(text));
  });
}

void MainWindow::run() {
  finish_typing();
  const std::vector<Problem>& problems = document_.draft().checked().problems;
  if (problems.empty()) {
    control_.start(run_bar_->device());
    return;
  }
  composer_->scroll_to_first_mistake();
  show_error(this, "Cannot run", "Mend this first:\n\n" + qt_text(problems.front().message));
}

std::map<std::string, std::string> MainWindow::view_state() const {
  std::map<std::string, std::string> state{
      {"chart_parameter", chart_->parameter()},
      {"chart_figure", chart_->figure()},
      {"tracks", std::string(grouping_names.at(static_cast<std::size_t>(timeline_->grouping())))}};
  if (selection_.index()) state["run"] = std::to_string(document_.session().run_number(*selection_.index()));
  return state;
}

void MainWindow::restore_view_state() {
  std::map<std::string, std::string> state = document_.session().view;
  chart_->choose(state["chart_parameter"], state["chart_figure"]);
  const auto* named = std::ranges::find(grouping_names, state["tracks"]);
  timeline_->set_grouping(
      named == grouping_names.end() ? Grouping::Both : static_cast<Grouping>(named - grouping_names.begin()));
}

void MainWindow::closeEvent(QCloseEvent* event) {
  finish_typing();
  event->setAccepted(may_close_ || (!document_.modified() && !control_.running()));
  if (event->isAccepted()) return;
  files_->after_saving_or_discarding([this] {
    may_close_ = true;
    close();
  });
}

}  // namespace copyscope
