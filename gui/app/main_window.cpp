#include "gui/app/main_window.h"

#include <QCloseEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>

#include "engine/app/use_cases/exercise.h"
#include "engine/experiment/format/yaml.h"
#include "gui/app/dialogs.h"
#include "gui/app/exercise_dialog.h"
#include "gui/app/export_actions.h"
#include "gui/app/file_actions.h"
#include "gui/app/lessons_page.h"
#include "gui/app/manual_window.h"
#include "gui/app/run_bar.h"
#include "gui/app/try_dialog.h"
#include "gui/app/workbench.h"
#include "gui/composer/composer.h"
#include "gui/panels/activity_bar.h"
#include "gui/theme/glossary.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/timeline_view.h"
#include "profiling/base/text.h"

namespace copyscope {

MainWindow::MainWindow(const QStringList& files)
    : workbench_(new Workbench(document_, selection_, search_, findings_, control_)),
      files_(new FileActions(this, document_, control_,
                             [this](Session& session) { workbench_->store_view_state(session); })),
      exports_(new ExportActions(
          this, document_, selection_,
          {[this] { return workbench_->picture(); }, [this] { return files_->snapshot().session; },
           [this](const QString& ending) { return files_->suggested_file(ending); }})),
      pages_(new QStackedWidget),
      activity_(new ActivityBar) {
  pages_->addWidget(workbench_);
  setCentralWidget(pages_);
  add_lessons_page();
  add_menus();
  add_view_menus();
  add_status_bar();
  resize(QSize(1600, 960).boundedTo(screen()->availableSize()));
  // Its frame would push the status bar off a small screen.
  if (height() == screen()->availableSize().height()) setWindowState(Qt::WindowMaximized);
  restoreGeometry(QSettings().value("layout/window").toByteArray());

  connect(workbench_, &Workbench::run_requested, this, [this] { run(RunControl::Points::All); });
  connect(&findings_, &Findings::trial_ready, this, &MainWindow::open_trial);
  connect(&findings_, &Findings::program_wanted, this, &MainWindow::ask_for_program);
  connect(&findings_, &Findings::variant_added, this, [this] {
    if (control_.running()) return;
    run(RunControl::Points::All);
    selection_.follow_new_variant();
  });
  connect(&findings_, &Findings::failed, this,
          [this](const QString& message) { show_error(this, "Cannot try that", message); });
  connect(&control_, &RunControl::calibrated, &findings_, &Findings::search);
  connect(&document_, &Document::file_changed, this, [this] {
    setWindowTitle(files_->document_name().replace("[*]", "[*][*]") + "[*] – Copyscope");
    setWindowModified(document_.modified());
  });
  connect(&document_.draft(), &Draft::refused, this,
          [this](const QString& reason) { show_error(this, "Cannot do that", reason); });
  connect(&control_, &RunControl::failed, this,
          [this](const QString& message) { show_error(this, "Cannot run", message); });

  connect(&control_, &RunControl::finished, &selection_, &Selection::finish_following);

  connect(&document_, &Document::was_reset, this,
          [this] { QTimer::singleShot(0, this, &MainWindow::use_the_exercises_device); });

  explain_terms_on_hover(*this);
  setAcceptDrops(true);
  if (files.isEmpty()) {
    document_.reset(open_lesson(first_lesson), "");
  } else {
    files_->open(files);
  }
  control_.find_gpus();
  workbench_->timeline().setFocus();
}

MainWindow::~MainWindow() {
  // The panels refer to the state, so they must go first; Qt would delete them last.
  for (QObject* child : findChildren<QObject*>()) child->blockSignals(true);
  delete takeCentralWidget();
  delete files_;
  delete exports_;
}

void MainWindow::offer_recovery() {
  files_->offer_recovery(Recovery::find_orphans());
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
  connect(&workbench_->timeline(), &TimelineView::escaped, this, leave);
  connect(page, &LessonsPage::chosen, this, [this](const QString& name) {
    files_->after_saving_or_discarding(
        [this, name] { document_.reset(open_lesson(name.toStdString()), ""); });
  });
}

void MainWindow::add_menus() {
  files_->fill_menu(*menuBar()->addMenu("&File"), exports_->menu());

  QMenu* edit = menuBar()->addMenu("&Edit");
  QAction* undo = document_.draft().history().createUndoAction(this);
  QAction* redo = document_.draft().history().createRedoAction(this);
  undo->setObjectName("undo");
  redo->setObjectName("redo");
  undo->setShortcuts(QKeySequence::Undo);
  redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
  edit->addActions({undo, redo});
  edit->addSeparator();
  QAction* as_text = edit->addAction("Edit as &Text…", Qt::CTRL | Qt::Key_T, &workbench_->composer(),
                                     &Composer::edit_as_text);

  QMenu* run_menu = menuBar()->addMenu("&Run");
  QAction* start = run_menu->addAction("&Run", this, [this] { run(RunControl::Points::All); });
  QAction* tune =
      run_menu->addAction("&Tune", Qt::CTRL | Qt::Key_F5, this, [this] { run(RunControl::Points::Best); });
  QAction* calibrate = run_menu->addAction("&Calibrate the GPU", &control_, &RunControl::calibrate);
  QAction* stop = run_menu->addAction("&Stop", Qt::SHIFT | Qt::Key_F5, &control_, &RunControl::stop);
  run_menu->addAction(activity_->cancel_action());
  start->setShortcuts({Qt::Key_F5, Qt::CTRL | Qt::Key_R});
  start->setObjectName("run");
  stop->setObjectName("stop");
  tune->setObjectName("tune");
  calibrate->setObjectName("calibrate");
  tune->setStatusTip("Simulates every point, and runs only the most promising");
  const auto enable = [this, start, tune, calibrate, stop, as_text] {
    start->setEnabled(!control_.running() && !document_.is_of_a_program());
    tune->setEnabled(start->isEnabled());
    calibrate->setEnabled(!control_.running() && control_.has_gpu());
    as_text->setEnabled(!document_.is_of_a_program());
    stop->setEnabled(control_.running());
  };
  connect(&control_, &RunControl::started, this, enable);
  connect(&control_, &RunControl::finished, this, enable);
  connect(&document_, &Document::was_reset, this, enable);
  connect(&control_, &RunControl::device_changed, this, enable);
  enable();
  run_bar_ = new RunBar(control_, {start, tune, stop, findChild<QAction*>("record"), show_lessons_},
                        exports_->menu(), workbench_->panel_actions());
  addToolBar(run_bar_);
}

void MainWindow::add_view_menus() {
  TimelineView& timeline = workbench_->timeline();

  QMenu* view = menuBar()->addMenu("&View");
  view->addAction(show_lessons_);
  view->addSeparator();
  view->addActions(workbench_->panel_actions());
  view->addSeparator();
  view->addActions(workbench_->tab_actions());
  view->addSeparator();
  view->addActions(timeline.actions());
  view->addSeparator();
  QAction* dark = view->addAction("&Dark Theme", this, [](bool chosen) {
    QSettings().setValue("dark", chosen);
    apply_theme(chosen);
  });
  dark->setObjectName("dark-theme");
  dark->setCheckable(true);
  dark->setChecked(theme().dark());

  menuBar()->addMenu("&Navigate")->addActions(timeline.navigation_actions());
  QMenu* teach = menuBar()->addMenu("&Teach");
  teach->addActions(timeline.teaching_actions());
  teach->addSeparator();
  QAction* exercise = teach->addAction("Set This Run as an &Exercise…", this, [this] { ask_for_exercise(); });
  exercise->setObjectName("set-exercise");
  exercise->setEnabled(false);
  connect(&selection_, &Selection::run_changed, exercise, [this, exercise] {
    exercise->setEnabled(selection_.run() != nullptr && selection_.sweep()->parsed_experiment());
  });
  present_ = teach->addAction("&Present", Qt::Key_F11);
  present_->setObjectName("present");
  present_->setCheckable(true);
  connect(present_, &QAction::toggled, this, &MainWindow::set_presenting);
  connect(&timeline, &TimelineView::escaped, this, [this] { present_->setChecked(false); });
  teach->addSeparator();
  teach->addAction("Next Run", Qt::CTRL | Qt::Key_PageDown, this, [this] { step_run(1); });
  teach->addAction("Previous Run", Qt::CTRL | Qt::Key_PageUp, this, [this] { step_run(-1); });
  // The menu bar is hidden while presenting, and its keys with it.
  addActions(teach->actions().mid(teach->actions().indexOf(present_)));

  QMenu* help = menuBar()->addMenu("&Help");
  help->addAction("&Manual", QKeySequence::HelpContents, this, [this] { show_manual(this, "window"); })
      ->setObjectName("manual");
  help->addAction("&Glossary", this, [this] { show_manual(this, "glossary"); })->setObjectName("glossary");
  help->addAction("&Keys and Mouse", Qt::Key_Question, this, [this] { show_keys(this, *menuBar()); });
  addActions(help->actions());
  help->addAction("&About Copyscope", this, [this] { show_about(this); });
}

void MainWindow::ask_for_exercise() {
  open_exercise_dialog(this, selection_.sweep()->with_only(selection_.index()->run),
                       [this](const Experiment& exercise) {
                         open_beside(exercise, "exercise")->run(RunControl::Points::All);
                       });
}

void MainWindow::use_the_exercises_device() {
  const std::optional<Exercise>& exercise = document_.draft().experiment().exercise;
  try {
    if (exercise && exercise->device != Exercise::real_gpu)
      control_.choose_device(qt_text(device_for(*exercise)));
  } catch (const Error& error) {
    show_error(this, "Cannot use the exercise's device", error.what());
  }
}

MainWindow* MainWindow::open_beside(const Experiment& experiment, const char* name) {
  return open_beside({Opened::Kind::ExperimentFile, {.experiment = write_experiment(experiment)}, experiment},
                     name);
}

MainWindow* MainWindow::open_beside(Opened opened, const char* name) {
  auto* other = new MainWindow;
  other->setAttribute(Qt::WA_DeleteOnClose);
  other->setObjectName(name);
  other->document_.reset(std::move(opened), "");
  if (control_.device() != "auto") other->control_.choose_device(control_.device(), control_.via());
  other->use_the_exercises_device();
  other->resize(size());
  other->show();
  return other;
}

void MainWindow::step_run(int by) {
  if (!selection_.index()) return;
  const std::size_t count = selection_.sweep()->runs.size();
  selection_.show_run({selection_.index()->sweep, (selection_.index()->run + count + by) % count});
}

void MainWindow::set_presenting(bool presenting) {
  if (presenting) save_layout();
  show_lessons_->setChecked(false);
  for (QWidget* bar : std::initializer_list<QWidget*>{menuBar(), run_bar_, statusBar()})
    bar->setVisible(!presenting);
  setWindowState(windowState().setFlag(Qt::WindowFullScreen, presenting));
  // Everything is enlarged until the screen holds as much as a slide does.
  constexpr QSizeF slide(960, 540);
  constexpr double least_scale = 1.3;
  const QSize room = screen()->size().expandedTo(size());
  const double scale =
      std::max(least_scale, std::min(room.width() / slide.width(), room.height() / slide.height()));
  const std::vector<SlideIndex> slides = slides_of(document_.session());
  if (presenting && !slides.empty() && !selection_.slide_index()) selection_.show_slide(slides.front());
  workbench_->set_presenting(presenting ? std::optional(scale) : std::nullopt);
}

void MainWindow::save_layout() const {
  QSettings().setValue("layout/window", saveGeometry());
  workbench_->save_layout();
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
  statusBar()->addPermanentWidget(activity_);
  connect(exports_, &ExportActions::status, message, [this, message](const QString& text) {
    message->setText(text + (closes_after_export_ ? ". The window closes when that is done." : ""));
  });
  connect(exports_, &ExportActions::drawing_ended, this, [this](bool failed) {
    if (std::exchange(closes_after_export_, false) && !failed) close();
  });
  connect(files_, &FileActions::status, message, &QLabel::setText);
  connect(&document_.draft(), &Draft::changed, message, &QLabel::clear);
  connect(&selection_, &Selection::run_changed, source, [this, source] {
    const Run* run = selection_.run();
    std::string text = run == nullptr ? "" : selection_.sweep()->provenance();
    if (run != nullptr && run->trace) text += " · " + counted(run->trace->events, "event");
    if (run != nullptr && run->trace && selection_.sweep()->source != Source::Simulated)
      text += run->lost_records() ? " · " + counted(*run->lost_records(), "record") + " lost"
                                  : " · records may be missing";
    source->setText(qt_text(text));
  });
}

void MainWindow::ask_for_program(const std::vector<std::string>& keys) {
  std::vector<std::string> rules(keys.size());
  // The program is recorded anew, and its loops may then be numbered otherwise, so the keys would not do.
  std::ranges::transform(keys, rules.begin(),
                         [this](const std::string& key) { return findings_.advice()->find(key)->rule; });
  auto* dialog = new TryDialog(this, selection_.run()->name, std::move(rules), control_.via());
  connect(dialog, &TryDialog::imitation_wanted, this, [this, keys] { findings_.imitate(keys); });
  connect(dialog, &TryDialog::tried, this,
          [this](const Session& session) { open_beside({Opened::Kind::Recording, session, {}}, "trial"); });
  dialog->open();
}

void MainWindow::open_trial(const Experiment& experiment) {
  MainWindow* trial = open_beside(experiment, "trial");
  connect(&trial->control_, &RunControl::finished, trial, [trial] {
    const std::vector<Sweep>& sweeps = trial->document_.session().sweeps;
    if (sweeps.empty() || sweeps.back().runs.size() != 2) return;
    trial->selection_.show_run({sweeps.size() - 1, 0});
    trial->selection_.compare_with(RunIndex{sweeps.size() - 1, 1});
  });
  trial->run(RunControl::Points::All);
}

void MainWindow::run(RunControl::Points points) {
  finish_typing();
  const std::vector<Problem>& problems = document_.draft().checked().problems;
  if (problems.empty()) {
    selection_.start_following();
    control_.start(points);
    return;
  }
  workbench_->composer().scroll_to_first_mistake();
  show_error(this, "Cannot run", "Fix this error first:\n\n" + qt_text(problems.front().message));
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  if (!urls.isEmpty() && std::ranges::all_of(urls, &QUrl::isLocalFile)) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  QStringList paths;
  for (const QUrl& url : event->mimeData()->urls()) paths.append(url.toLocalFile());
  files_->after_saving_or_discarding([this, paths] { files_->open(paths); });
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!present_->isChecked()) save_layout();
  finish_typing();
  if (exports_->is_drawing()) {
    event->ignore();
    closes_after_export_ = true;
    return;
  }
  event->setAccepted(may_close_ || (!document_.modified() && !control_.running()));
  if (event->isAccepted()) return;
  files_->after_saving_or_discarding([this] {
    may_close_ = true;
    close();
  });
}

}  // namespace copyscope
