#include "gui/app/workbench.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QSettings>
#include <QStackedWidget>

#include "engine/app/report/job_report.h"
#include "gui/app/dialogs.h"
#include "gui/app/folding_tabs.h"
#include "gui/charts/chart_view.h"
#include "gui/charts/scatter_view.h"
#include "gui/composer/composer.h"
#include "gui/composer/forecast.h"
#include "gui/composer/step_list.h"
#include "gui/panels/code_panel.h"
#include "gui/panels/compare_panel.h"
#include "gui/panels/data_panel.h"
#include "gui/panels/details_panel.h"
#include "gui/panels/event_table.h"
#include "gui/panels/exercise_panel.h"
#include "gui/panels/findings_panel.h"
#include "gui/panels/kernels_panel.h"
#include "gui/panels/machine_panel.h"
#include "gui/panels/notes_panel.h"
#include "gui/panels/program_panel.h"
#include "gui/panels/run_list.h"
#include "gui/panels/sites_panel.h"
#include "gui/panels/slides_panel.h"
#include "gui/panels/source_panel.h"
#include "gui/panels/verdict_bar.h"
#include "gui/ranks/ranks_panel.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/navigation.h"
#include "gui/timeline/timeline_view.h"

namespace copyscope {
namespace {

constexpr int least_for_left = 276;
constexpr int least_for_right = 250;
/// From this width of the window on, the side panels start wider.
constexpr int roomy_window = 1500;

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

}  // namespace

Workbench::Workbench(Document& document, Selection& selection, Search& search, Findings& findings,
                     RunControl& control)
    : document_(document),
      selection_(selection),
      composer_(new Composer(document, new Forecast(document.draft(), selection, control))),
      timeline_(new TimelineView(document, selection, search)),
      chart_(new ChartView(document, selection)),
      verdict_(new VerdictBar(document, selection)),
      sites_(new SitesPanel(selection)),
      ranks_(new RanksPanel(document, selection)),
      tabs_(new FoldingTabs) {
  auto* left = new QStackedWidget;
  left->addWidget(fill_splitter(new QSplitter(Qt::Vertical), "left",
                                {{composer_, 490, 1}, {new RunList(document, selection, control), 130, 1}}));
  left->addWidget(new ProgramPanel(selection));
  connect(&document, &Document::was_reset, this, [this, left] {
    const bool program = document_.is_of_a_program();
    left->setCurrentIndex(program ? 1 : 0);
    arrange_for(program);
  });
  middle_ = fill_splitter(new QSplitter(Qt::Vertical), "middle",
                          {{on_paper({verdict_, timeline_}), 590, 5}, {make_tabs(search, control), 290, 3}});
  auto* right = new DetailsPanel(document, selection,
                                 new ExercisePanel(document, selection, new FindingsPanel(findings)));
  left->setMinimumWidth(least_for_left);
  middle_->setMinimumWidth(600);
  right->setMinimumWidth(least_for_right);
  const int extra = screen()->availableSize().width() >= roomy_window ? 36 : 0;
  fill_splitter(this, "main",
                {{left, least_for_left + extra, 0}, {middle_, 600, 1}, {right, least_for_right + extra, 0}});
  add_panel_actions();
  arrange_for(false);
  connect(&document.draft(), &Draft::was_reset, this, [this] {
    composer_->steps().start_over(selection_.run() == nullptr ? ""
                                                              : variant_of(selection_.run()->parameters));
  });
  connect(timeline_, &TimelineView::parts_changed, verdict_, &VerdictBar::set_parts);
  connect(&findings, &Findings::evidence_requested, timeline_, &TimelineView::show_evidence);
  connect(&ranks_->map(), &RankMap::rank_chosen, timeline_, &TimelineView::show_rank);
  connect(&selection, &Selection::lanes_changed, this, &Workbench::offer_ranks);
  connect(right, &DetailsPanel::run_requested, this, &Workbench::run_requested);
  connect(&control, &RunControl::device_changed, right,
          [right, &control] { right->set_has_gpu(control.has_gpu()); });
  connect(&document, &Document::was_reset, this, &Workbench::restore_view_state);
}

void Workbench::add_panel_actions() {
  const auto add = [this](const char* text, const char* name, Qt::Key key, const std::function<void()>& act) {
    panel_actions_.append(add_key(*this, text, name, {key}, act));
    panel_actions_.back()->setCheckable(true);
    panel_actions_.back()->setChecked(true);
  };
  add("Left Panel", "left-panel", Qt::Key_F7, [this] {
    QSettings().setValue(document_.is_of_a_program() ? "layout/ranges" : "layout/composer",
                         panel_actions_[0]->isChecked());
    show_panels();
  });
  add("Tabs Below", "lower-panel", Qt::Key_F8, [this] { tabs_->set_folded(!tabs_->is_folded()); });
  add("Right Panel", "right-panel", Qt::Key_F9, [this] { show_panels(); });
  connect(tabs_, &FoldingTabs::folded_changed, this, [this](bool folded) {
    constexpr int usual_height = 290;
    panel_actions_[1]->setChecked(!folded);
    const int below = folded ? 0 : std::min(usual_height, 2 * middle_->height() / 5);
    middle_->refresh();
    middle_->setSizes({middle_->height() - below, below});
  });
  QPushButton* ranges = make_button("Ranges and iterations", "show-ranges", "link");
  ranges->setStyleSheet("padding: 5px 20px 7px 0");
  ranges->setCursor(Qt::PointingHandCursor);
  tabs_->setCornerWidget(ranges);
  connect(ranges, &QPushButton::clicked, panel_actions_[0], &QAction::trigger);
  // What the slowest iteration did differently is listed there.
  connect(timeline_->findChild<QAction*>("iteration-slowest"), &QAction::triggered, this, [this] {
    panel_actions_[0]->setChecked(panel_actions_[0]->isChecked() || document_.is_of_a_program());
    show_panels();
  });
  tabs_->set_folded(true);
}

void Workbench::arrange_for(bool program) {
  // A program's verdict needs no list beside it, and it has no sweep to chart.
  panel_actions_[0]->setChecked(
      QSettings().value(program ? "layout/ranges" : "layout/composer", !program).toBool());
  show_panels();
  tabs_->cornerWidget()->setVisible(program);
  const bool was_on_chart = tabs_->currentWidget() == chart_;
  const bool was_on_sites = tabs_->currentWidget() == sites_;
  tabs_->setTabVisible(tabs_->indexOf(chart_), !program);
  tabs_->setTabVisible(tabs_->indexOf(sites_), program);
  if (program ? was_on_chart : was_on_sites) tabs_->setCurrentWidget(program ? sites_ : chart_);
}

void Workbench::show_panels() {
  widget(0)->setVisible(!presenting_ && panel_actions_[0]->isChecked());
  tabs_->setVisible(!presenting_);
  widget(2)->setVisible(!presenting_ && panel_actions_[2]->isChecked());
}

void Workbench::open_tab(QWidget* page) {
  tabs_->setCurrentWidget(page);
  tabs_->set_folded(false);
}

void Workbench::offer_ranks() {
  const bool is_job = selection_.lanes() && job_of(*selection_.run()) != nullptr;
  const int tab = tabs_->indexOf(ranks_);
  if (is_job == tabs_->isTabVisible(tab)) return;
  if (!is_job && tabs_->currentIndex() == tab)
    tabs_->setCurrentWidget(document_.is_of_a_program() ? sites_ : chart_);
  tabs_->setTabVisible(tab, is_job);
  if (is_job && !selection_.other()) open_tab(ranks_);
}

QWidget* Workbench::make_tabs(Search& search, RunControl& control) {
  auto* compare = new ComparePanel(document_, selection_);
  const auto action = [this](const char* name) { return timeline_->findChild<QAction*>(name); };
  auto* notes = new NotesPanel(document_, selection_,
                               {{"Add a note", action("add-note")},
                                {"Mark the range", action("mark")},
                                {"Arrow", action("add-arrow")}});
  auto* slides = new SlidesPanel(document_, selection_, action("name-view"), action("update-slide"));
  auto* source = new SourcePanel(document_, selection_);
  connect(source, &SourcePanel::file_wanted, this, [this, source](const QString& name) {
    ask_where_a_file_is(window(), name, [source](const QString& path) { source->use_file(path); });
  });
  auto* code = new CodePanel(document_, selection_);
  StepList* steps = &composer_->steps();
  connect(code, &CodePanel::step_chosen, steps, &StepList::open);
  connect(steps, &StepList::opened, code, [code, steps] { code->show_step(steps->open_step()); });
  connect(&document_, &Document::was_reset, this, [this, code, source] {
    tabs_->setTabVisible(tabs_->indexOf(code), !document_.is_of_a_program());
    tabs_->setTabVisible(tabs_->indexOf(source), document_.is_of_a_program());
  });
  const std::initializer_list<std::tuple<const char*, QWidget*, Qt::Key>> pages{
      {"Chart", chart_, Qt::Key_1},
      {"Copies", new ScatterView(selection_), Qt::Key_2},
      {"Events", new EventTable(selection_, search), Qt::Key_3},
      {"Calls", sites_, Qt::Key_4},
      {"Data", new DataPanel(selection_, search), Qt::Key_B},
      {"Source", source, Qt::Key_U},
      {"Kernels", new KernelsPanel(selection_), Qt::Key_9},
      {"Ranks", ranks_, Qt::Key_J},
      {"Compare", compare, Qt::Key_5},
      {"Notes", notes, Qt::Key_6},
      {"Slides", slides, Qt::Key_K},
      {"Code", code, Qt::Key_7},
      {"Machine", new MachinePanel(control), Qt::Key_8}};
  tabs_->setObjectName("tabs");
  for (const auto& [title, page, key] : pages) {
    const int number = tabs_->addTab(page, title);
    tab_actions_.append(add_key(*this, title, "", {QKeySequence(Qt::CTRL | key)}, [this, number] {
      if (!tabs_->isTabVisible(number)) return;
      open_tab(tabs_->widget(number));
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
  connect(verdict_, &VerdictBar::differences_requested, this, [this, compare] { open_tab(compare); });
  connect(notes, &NotesPanel::note_chosen, timeline_, &TimelineView::show_note);
  return tabs_;
}

void Workbench::save_layout() const {
  QSettings settings;
  for (const QSplitter* splitter : findChildren<const QSplitter*>() + QList<const QSplitter*>{this})
    settings.setValue("layout/" + splitter->objectName(), splitter->saveState());
  // The Machine tab is not remembered, as opening it measures PCIe.
  settings.setValue("layout/tab", tabs_->currentIndex() == tabs_->count() - 1 ? 0 : tabs_->currentIndex());
  if (!selection_.other())
    settings.setValue("layout/tracks", qt_text(name_of(timeline_->scene().tracks.grouping)));
}

void Workbench::set_presenting(std::optional<double> scale) {
  presenting_ = scale.has_value();
  show_panels();
  verdict_->set_presenting(scale);
  timeline_->set_presenting(scale);
}

}  // namespace copyscope
