#include "gui/app/workbench.h"

#include <QBoxLayout>
#include <QSettings>
#include <QStackedWidget>
#include <QTabWidget>

#include "engine/app/report/job_report.h"
#include "gui/app/dialogs.h"
#include "gui/charts/chart_view.h"
#include "gui/charts/scatter_view.h"
#include "gui/composer/composer.h"
#include "gui/composer/forecast.h"
#include "gui/composer/step_list.h"
#include "gui/panels/code_panel.h"
#include "gui/panels/compare_panel.h"
#include "gui/panels/details_panel.h"
#include "gui/panels/event_table.h"
#include "gui/panels/findings_panel.h"
#include "gui/panels/kernels_panel.h"
#include "gui/panels/machine_panel.h"
#include "gui/panels/notes_panel.h"
#include "gui/panels/program_panel.h"
#include "gui/panels/run_list.h"
#include "gui/panels/sites_panel.h"
#include "gui/panels/verdict_bar.h"
#include "gui/ranks/ranks_panel.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/navigation.h"
#include "gui/timeline/timeline_view.h"

namespace copyscope {
namespace {

constexpr int least_for_composer = 290;
constexpr int least_for_program = 220;

struct SplitterPart {
  QWidget* widget;
  int size;
  int stretch;
};

QSplitter* fill_splitter(QSplitter* splitter, const QString& name,
                         std::initializer_list<SplitterPart> parts) {
  splitter->setObjectName("split-" + name);
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  QList<int> sizes;
  for (const SplitterPart& part : parts) {
    splitter->addWidget(part.widget);
    splitter->setStretchFactor(splitter->count() - 1, part.stretch);
    sizes.append(part.size);
  }
  splitter->setSizes(sizes);
  splitter->restoreState(QSettings().value("layout/" + splitter->objectName()).toByteArray());
  return splitter;
}

QWidget* on_paper(std::initializer_list<QWidget*> widgets) {
  auto* sheet = new QWidget;
  sheet->setProperty("role", "paper");
  QBoxLayout* column = make_column(sheet, 0);
  for (QWidget* widget : widgets) column->addWidget(widget, widget == *std::rbegin(widgets) ? 1 : 0);
  return sheet;
}

std::string write_interval(Interval time) {
  return std::to_string(time.start) + ' ' + std::to_string(time.end);
}

std::optional<Interval> read_interval(const std::string& text) {
  const QString both = qt_text(text);
  const Interval time{both.section(' ', 0, 0).toLongLong(), both.section(' ', 1, 1).toLongLong()};
  const bool is_sound = -end_of_any_run < time.start && time.start < time.end && time.end <= end_of_any_run;
  return is_sound ? std::optional(time) : std::nullopt;
}

}  // namespace

Workbench::Workbench(Document& document, Selection& selection, Search& search, Findings& findings,
                     RunControl& control)
    : document_(document),
      selection_(selection),
      composer_(new Composer(document, new Forecast(document.draft(), selection, control))),
      timeline_(new TimelineView(document, selection, search)),
      chart_(new ChartView(document, selection)),
      verdict_(new VerdictBar(selection)),
      sites_(new SitesPanel(selection)),
      ranks_(new RanksPanel(document, selection)),
      tabs_(new QTabWidget) {
  auto* left = new QStackedWidget;
  left->addWidget(fill_splitter(new QSplitter(Qt::Vertical), "left",
                                {{composer_, 490, 1}, {new RunList(document, selection, control), 130, 1}}));
  left->addWidget(new ProgramPanel(selection));
  connect(&document, &Document::was_reset, this, [this, left] {
    const bool program = document_.is_of_a_program();
    left->setCurrentIndex(program ? 1 : 0);
    fit_left_panel(program);
    // A program has no sweep to chart.
    const bool was_on_chart = tabs_->currentIndex() == 0;
    tabs_->setTabVisible(0, !program);
    if (program && was_on_chart) tabs_->setCurrentWidget(sites_);
    if (!program && tabs_->currentWidget() == sites_) tabs_->setCurrentIndex(0);
  });
  middle_ = fill_splitter(new QSplitter(Qt::Vertical), "middle",
                          {{on_paper({verdict_, timeline_}), 590, 5}, {make_tabs(search, control), 290, 3}});
  auto* right = new DetailsPanel(document, selection, new FindingsPanel(findings));
  left->setMinimumWidth(least_for_composer);
  middle_->setMinimumWidth(600);
  right->setMinimumWidth(280);
  fill_splitter(this, "main", {{left, 316, 0}, {middle_, 600, 1}, {right, 280, 0}});
  connect(timeline_, &TimelineView::view_shown, verdict_, &VerdictBar::set_view_name);
  connect(&findings, &Findings::zoom_requested, timeline_, &TimelineView::fit);
  connect(&ranks_->map(), &RankMap::rank_chosen, timeline_, &TimelineView::show_rank);
  connect(&selection, &Selection::lanes_changed, this, &Workbench::offer_ranks);
  connect(right, &DetailsPanel::run_requested, this, &Workbench::run_requested);
  connect(&control, &RunControl::device_changed, right,
          [right, &control] { right->set_has_gpu(control.has_gpu()); });
  connect(&document, &Document::was_reset, this, &Workbench::restore_view_state);
  connect(&selection, &Selection::lanes_changed, this, &Workbench::make_room_for_two);
  connect(tabs_, &QTabWidget::currentChanged, this, &Workbench::make_room_for_two);
  connect(middle_, &QSplitter::splitterMoved, this, [this] {
    middle_before_borrowing_.clear();
    divider_moved_ = true;
  });
}

void Workbench::offer_ranks() {
  const bool is_job = selection_.lanes() && job_of(*selection_.run()) != nullptr;
  const int tab = tabs_->indexOf(ranks_);
  if (is_job == tabs_->isTabVisible(tab)) return;
  if (!is_job && tabs_->currentIndex() == tab)
    tabs_->setCurrentWidget(document_.is_of_a_program() ? sites_ : chart_);
  tabs_->setTabVisible(tab, is_job);
  if (is_job && !selection_.other()) tabs_->setCurrentIndex(tab);
}

void Workbench::fit_left_panel(bool for_program) {
  if (for_program != state_with_composer_.isEmpty()) return;
  widget(0)->setMinimumWidth(for_program ? least_for_program : least_for_composer);
  if (!for_program) {
    restoreState(std::exchange(state_with_composer_, {}));
    return;
  }
  state_with_composer_ = saveState();
  const QList<int> now = sizes();
  setSizes({least_for_program, now[0] + now[1] - least_for_program, now[2]});
}

void Workbench::make_room_for_two() {
  divider_moved_ = divider_moved_ && selection_.other();
  if (divider_moved_) return;
  QWidget* below = middle_->widget(1);
  if (!selection_.other() || qobject_cast<ComparePanel*>(tabs_->currentWidget()) == nullptr) {
    below->setMinimumHeight(0);
    middle_->restoreState(std::exchange(middle_before_borrowing_, {}));
    return;
  }
  // Enough for the comparison's verdict.
  constexpr int least_for_tabs = 140;
  const QList<int> sizes = middle_->sizes();
  const int borrowed = std::min(timeline_->missing_height(), sizes[1] - least_for_tabs);
  if (!selection_.lanes(1) || !isVisible() || borrowed <= 0) return;
  if (middle_before_borrowing_.isEmpty()) middle_before_borrowing_ = middle_->saveState();
  below->setMinimumHeight(least_for_tabs);
  middle_->setSizes({sizes[0] + borrowed, sizes[1] - borrowed});
}

QWidget* Workbench::make_tabs(Search& search, RunControl& control) {
  auto* compare = new ComparePanel(document_, selection_);
  const auto action = [this](const char* name) { return timeline_->findChild<QAction*>(name); };
  auto* notes = new NotesPanel(document_, selection_,
                               {{"Add a note", action("add-note")},
                                {"Mark the range", action("mark")},
                                {"Start or end an arrow", action("add-arrow")},
                                {"Name this view", action("name-view")}});
  auto* code = new CodePanel(document_, selection_);
  StepList* steps = &composer_->steps();
  connect(code, &CodePanel::step_chosen, steps, &StepList::open);
  connect(steps, &StepList::opened, code, [code, steps] { code->show_step(steps->open_step()); });
  connect(&document_, &Document::was_reset, this,
          [this, code] { tabs_->setTabVisible(tabs_->indexOf(code), !document_.is_of_a_program()); });
  const std::initializer_list<std::tuple<const char*, QWidget*, Qt::Key>> pages{
      {"Chart", chart_, Qt::Key_1},
      {"Copies", new ScatterView(selection_), Qt::Key_2},
      {"Events", new EventTable(selection_, search), Qt::Key_3},
      {"Calls", sites_, Qt::Key_4},
      {"Kernels", new KernelsPanel(selection_), Qt::Key_9},
      {"Ranks", ranks_, Qt::Key_J},
      {"Compare", compare, Qt::Key_5},
      {"Notes", notes, Qt::Key_6},
      {"Code", code, Qt::Key_7},
      {"Machine", new MachinePanel(control), Qt::Key_8}};
  tabs_->setObjectName("tabs");
  for (const auto& [title, page, key] : pages) {
    const int number = tabs_->addTab(page, title);
    tab_actions_.append(add_key(*this, title, "", {QKeySequence(Qt::CTRL | key)}, [this, number] {
      if (!tabs_->isTabVisible(number)) return;
      tabs_->setCurrentIndex(number);
      tabs_->currentWidget()->setFocus();
    }));
    tab_actions_.back()->setObjectName("tab-" + QString(title).toLower());
  }
  tab_actions_.prepend(add_key(*this, "Timeline", "focus-timeline", {Qt::CTRL | Qt::Key_0, Qt::Key_F6},
                               [this] { timeline_->setFocus(); }));
  tabs_->setTabVisible(tabs_->indexOf(ranks_), false);
  if (const int last = QSettings().value("layout/tab").toInt(); tabs_->isTabVisible(last))
    tabs_->setCurrentIndex(last);
  connect(compare, &ComparePanel::file_wanted, this, [this, compare] {
    ask_file_to_open(window(), [compare](const QStringList& paths) { compare->add_file(paths); });
  });
  connect(&selection_, &Selection::other_changed, this, [this, compare] {
    if (selection_.other()) tabs_->setCurrentWidget(compare);
  });
  connect(notes, &NotesPanel::view_chosen, timeline_, &TimelineView::show_view);
  connect(notes, &NotesPanel::note_chosen, timeline_, &TimelineView::show_note);
  return on_paper({tabs_});
}

void Workbench::save_layout() const {
  QSettings settings;
  for (const QSplitter* splitter : findChildren<const QSplitter*>() + QList<const QSplitter*>{this})
    settings.setValue("layout/" + splitter->objectName(), splitter->saveState());
  if (!middle_before_borrowing_.isEmpty())
    settings.setValue("layout/" + middle_->objectName(), middle_before_borrowing_);
  if (!state_with_composer_.isEmpty()) settings.setValue("layout/" + objectName(), state_with_composer_);
  // The Machine tab would start by loading the link.
  settings.setValue("layout/tab", tabs_->currentIndex() == tabs_->count() - 1 ? 0 : tabs_->currentIndex());
  if (!selection_.other())
    settings.setValue("layout/tracks", qt_text(name_of(timeline_->scene().tracks.grouping)));
}

void Workbench::store_view_state(Session& session) const {
  std::map<std::string, std::string> state{{"chart_parameter", chart_->parameter()},
                                           {"chart_figure", chart_->figure()},
                                           {"tracks", write_track_choices(timeline_->scene().tracks)}};
  if (selection_.index()) state["run"] = std::to_string(session.run_number(*selection_.index()));
  std::optional<RunIndex> other = selection_.other_index();
  if (selection_.index() && selection_.other_is_from_a_file()) {
    other = {session.sweeps.size(), 0};
    session.sweeps.push_back(*selection_.other());
    session.sweeps.back().planned_runs = 1;
  }
  if (other) state["compare"] = std::to_string(session.run_number(*other));
  if (const std::optional<Interval> range = timeline_->range()) state["range"] = write_interval(*range);
  if (const std::optional<std::size_t> iteration = timeline_->scene().lined_up_at; iteration && other)
    state["lined_up_at"] = std::to_string(*iteration);
  const Subject& subject = selection_.subject();
  if (!subject.range.empty()) state["subject_range"] = subject.range;
  if (subject.stretch) state["subject_stretch"] = write_interval(*subject.stretch);
  if (subject.rank) state["subject_rank"] = std::to_string(*subject.rank);
  session.view = std::move(state);
}

void Workbench::restore_view_state() {
  const Session& session = document_.session();
  std::map<std::string, std::string> state = session.view;
  chart_->choose(state["chart_parameter"], state["chart_figure"]);
  Subject subject{state["subject_range"], read_interval(state["subject_stretch"])};
  bool has_rank = false;
  if (const std::uint32_t rank = qt_text(state["subject_rank"]).toUInt(&has_rank); has_rank)
    subject.rank = rank;
  if (subject != Subject()) selection_.limit_to(subject);
  if (const std::optional<RunIndex> other = session.saved_run("compare")) selection_.compare_with(*other);
  timeline_->set_tracks(
      state.contains("tracks")
          ? read_track_choices(state["tracks"])
          : TrackChoices{grouping_named(QSettings().value("layout/tracks").toString().toStdString())});
  std::optional<std::size_t> lined_up_at;
  if (!state["lined_up_at"].empty()) lined_up_at = qt_text(state["lined_up_at"]).toULongLong();
  if (const std::optional<Interval> time = read_interval(state["range"]))
    timeline_->set_range(*time, lined_up_at);
}

PictureRequest Workbench::picture() const {
  PictureRequest request{.sweep = selection_.sweep_as_shown(),
                         .run = selection_.index()->run,
                         .lanes = selection_.lanes(),
                         .other = selection_.other(),
                         .other_lanes = selection_.lanes(1),
                         .scene = timeline_->scene(),
                         .parameter = chart_->parameter(),
                         .metric = chart_->figure(),
                         .ranks = ranks_->map().choices()};
  if (request.other) {
    const auto [a, b] = selection_.compared();
    request.other->runs.front() = *b.run;
    if (a.run->subject != selection_.subject()) request.whole_run = *a.run;
  }
  return request;
}

void Workbench::set_presenting(std::optional<double> scale) {
  for (QWidget* panel : {widget(0), widget(2), middle_->widget(1)}) panel->setVisible(!scale);
  verdict_->set_presenting(scale);
  timeline_->set_presenting(scale);
}

}  // namespace copyscope
