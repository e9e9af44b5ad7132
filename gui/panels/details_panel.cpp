#include "gui/panels/details_panel.h"

#include <QBoxLayout>
#include <QGridLayout>
#include <QPushButton>
#include <QScrollArea>

#include "engine/app/report/explanation.h"
#include "engine/app/report/item_details.h"
#include "engine/app/report/job_report.h"
#include "engine/app/report/metrics.h"
#include "engine/app/report/program_report.h"
#include "engine/app/report/verdict.h"
#include "engine/experiment/format/comments.h"
#include "gui/panels/finding_cards.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

/// Shown at once, as a widget that waits for the next event to appear makes the panel jump.
void append(QBoxLayout& layout, QWidget* widget) {
  layout.addWidget(widget);
  widget->show();
}

const char* role_of(Severity severity) {
  if (severity == Severity::Error) return "bad";
  return severity == Severity::Warning ? "caution" : "";
}

}  // namespace

DetailsPanel::DetailsPanel(Document& document, Selection& selection, QWidget* findings)
    : document_(document),
      selection_(selection),
      run_(make_column(nullptr, 7)),
      item_(make_column(nullptr, 7)),
      explanation_(make_column(nullptr, 7)),
      totals_(make_column(nullptr, 7)) {
  auto* content = new QWidget;
  QBoxLayout* column = make_column(content, 20, {13, 14, 13, 10});
  for (QBoxLayout* section : {item_, explanation_, run_, totals_}) column->addLayout(section);
  column->insertWidget(2, findings);
  column->addStretch();
  make_column(this, 0)->addWidget(make_vertical_scroller(content));
  connect(&selection, &Selection::run_changed, this, &DetailsPanel::show_run);
  connect(&document, &Document::results_changed, this, &DetailsPanel::show_run);
  connect(&document.draft(), &Draft::changed, this, [this] {
    const Sweep* sweep = selection_.sweep();
    if (sweep != nullptr && edited_since_ == is_of_the_draft(*sweep)) show_run();
  });
  connect(&selection, &Selection::pick_changed, this, &DetailsPanel::show_item);
  connect(&selection, &Selection::range_changed, this, &DetailsPanel::show_item);
  show_run();
  show_item();
}

QWidget* DetailsPanel::make_run_card(const Sweep& sweep, const Run& run) {
  auto* card = new QFrame;
  card->setProperty("role", "card");
  QBoxLayout* column = make_column(card, 7, {12, 10, 12, 11});
  QLabel* title = make_paragraph(
      sweep.experiment.empty() ? breakable(qt_text(run.label())) : qt_text(run.label()), "", 14, true);
  title->setObjectName("run-title");
  column->addWidget(title);
  const RunIndex index = *selection_.index();
  const std::optional<std::size_t> fastest = sweep.fastest_of(sweep.rivals_of(index.run));
  if (const std::string rank = standing(sweep, index.run); !rank.empty())
    column->addWidget(make_paragraph(with_whole_figures(qt_text(rank)), fastest == index.run ? "good" : ""));
  std::set<std::string> said;
  for (const Diagnostic& each : run.diagnostics) {
    if (&each == run.mark() || !said.insert(each.message).second) continue;
    column->addWidget(make_paragraph(qt_text(each.message), role_of(each.severity)));
  }
  column->addWidget(make_paragraph(qt_text(sweep.dated_provenance()), "muted", 12));
  edited_since_ = !is_of_the_draft(sweep);
  if (edited_since_)
    column->addWidget(
        make_paragraph("This run is of another experiment than the one in the composer.", "caution", 12));
  if (fastest && fastest != index.run) {
    QPushButton* button = make_small_button("Show the fastest", "show-fastest");
    connect(button, &QPushButton::clicked, this,
            [this, best = RunIndex{index.sweep, *fastest}] { selection_.show_run(best); });
    QPushButton* compare = make_small_button("Compare", "compare-fastest");
    compare->setToolTip("Stacks the fastest run under this one");
    connect(compare, &QPushButton::clicked, this,
            [this, best = RunIndex{index.sweep, *fastest}] { selection_.compare_with(best); });
    QBoxLayout* buttons = make_row(nullptr, 6);
    for (QPushButton* each : {button, compare}) buttons->addWidget(each);
    column->addLayout(buttons);
  }
  return card;
}

QWidget* DetailsPanel::make_facts(const std::vector<Fact>& facts) {
  auto* table = new QWidget;
  QBoxLayout* column = make_column(table, 6);
  for (const Fact& fact : facts) {
    QBoxLayout* row = make_row(nullptr, 10);
    column->addLayout(row);
    constexpr std::size_t short_label = 16;
    const bool wraps = fact.label.size() > short_label;
    QLabel* label = wraps ? make_paragraph(breakable(qt_text(fact.label)), "muted")
                          : make_label(qt_text(fact.label), "muted");
    row->addWidget(label, wraps ? 100 : 0, Qt::AlignTop);
    if (fact.link == none) {
      // A short value keeps its line, and its label gives way.
      constexpr std::size_t short_value = 16;
      constexpr int longest_value = 300;
      QLabel* value = fact.value.size() <= short_value
                          ? make_label(qt_text(fact.value))
                          : make_paragraph(breakable(qt_text(fact.value).left(longest_value)));
      value->setAlignment(Qt::AlignRight | Qt::AlignTop);
      value->setTextInteractionFlags(Qt::TextSelectableByMouse);
      row->addWidget(value, 1);
      continue;
    }
    QPushButton* link = make_button(qt_text(fact.value), "fact-link", "link");
    link->setCursor(Qt::PointingHandCursor);
    link->setMinimumWidth(std::min(wraps ? 80 : 140, link->sizeHint().width()));
    connect(link, &QPushButton::clicked, this,
            [this, event = fact.link] { selection_.go_to(event, selection_.pick()->side); });
    row->addWidget(link, 1);
  }
  return table;
}

bool DetailsPanel::is_of_the_draft(const Sweep& sweep) const {
  if (sweep.experiment.empty()) return true;
  return without_words(sweep.parsed_experiment().value_or(Experiment())) ==
         without_words(document_.draft().experiment());
}

void DetailsPanel::set_has_gpu(bool has_gpu) {
  has_gpu_ = has_gpu;
  show_explanation();
}

void DetailsPanel::show_explanation() {
  clear_layout(explanation_);
  const std::string text = selection_.sweep() == nullptr || selection_.run()->mark() != nullptr
                               ? ""
                               : explanation_of(document_.draft().experiment(), *selection_.sweep());
  if (text.empty()) return;
  QLabel* paragraph = make_paragraph(with_whole_figures(qt_text(text).replace('\n', "\n\n")));
  paragraph->setObjectName("explanation");
  QPushButton* button = make_button(has_gpu_ ? "Run on my GPU" : "Simulate it (no GPU found)", "run-lesson");
  button->setToolTip("Adds your results beside these");
  connect(button, &QPushButton::clicked, this, &DetailsPanel::run_requested);
  for (QWidget* widget :
       std::initializer_list<QWidget*>{make_section_title("What these runs show"), paragraph, button})
    append(*explanation_, widget);
}

void DetailsPanel::show_run() {
  show_explanation();
  clear_layout(run_);
  clear_layout(totals_);
  const Run* run = selection_.run();
  if (run == nullptr) return;
  append(*run_, make_section_title("This run"));
  append(*run_, make_run_card(*selection_.sweep(), *run));
  if (run->devices.empty()) return;
  // As in the report, the causes are of what the verdict is about and the totals are of everything.
  auto* totals = new QWidget;
  add_totals(*make_column(totals, 7), run->devices, selection_.focus()->budgets,
             headline_loop(*run) != nullptr);
  QPushButton* link = make_unfolder("Totals", "show-totals", totals);
  totals_->addWidget(link, 0, Qt::AlignLeft);
  totals_->addWidget(totals);
  link->show();
  if (totals_unfolded_) link->click();
  connect(link, &QPushButton::clicked, this, [this, totals] { totals_unfolded_ = !totals->isHidden(); });
}

QWidget* DetailsPanel::make_budget(const TimeBudget& budget) {
  auto* table = new QWidget;
  QBoxLayout* column = make_column(table, 6);
  const std::vector<TimeShare> shares = shares_to_show(budget);
  const std::vector<Fact> facts = budget_facts(budget);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    QBoxLayout* row = make_row(nullptr, 6);
    column->addLayout(row);
    row->addWidget(new Swatch([cause = shares[i].cause] { return theme().ink(cause); }), 0, Qt::AlignTop);
    QWidget* line = make_facts({facts[i]});
    line->setToolTip(plain_tooltip(qt_text(facts[i].label + ". " + cause_meaning(shares[i]))));
    row->addWidget(line, 1);
  }
  return table;
}

void DetailsPanel::add_totals(QBoxLayout& section, std::vector<DeviceTotals> devices,
                              std::vector<TimeBudget> budgets, bool causes_of_loop) {
  // Only one GPU of a job is listed, as the Ranks tab has them all. So is only one of a run with many GPUs,
  // as listing hundreds would take seconds.
  constexpr std::size_t most_listed = 8;
  const Run& run = *selection_.focus();
  QString whose;
  if (const DeviceTotals* main = main_device(run);
      main != nullptr && (job_of(run) != nullptr || run.devices.size() > most_listed)) {
    std::erase_if(devices, [&](const DeviceTotals& each) { return each.id != main->id; });
    std::erase_if(budgets, [&](const TimeBudget& each) { return each.device != main->id; });
    whose = qt_text("On " + device_title(run, main->id) + '.');
  }
  const auto say_whose = [&] {
    if (whose.isEmpty()) return;
    QLabel* label = make_paragraph(whose, "muted", 12);
    label->setObjectName("totals-whose");
    append(section, label);
  };
  const QString title = causes_of_loop ? "Where the loop's time went" : "Where the time went";
  for (const TimeBudget& budget : budgets) {
    append(section, make_section_title(
                        budgets.size() > 1 ? QString("Where GPU %1's time went").arg(budget.device) : title));
    say_whose();
    append(section, make_budget(budget));
    section.addSpacing(8);
  }
  if (devices.empty()) return;
  append(section, make_section_title(causes_of_loop ? "Totals of all phases" : "Totals"));
  say_whose();
  append(section, make_facts(totals_facts(devices)));
}

void DetailsPanel::show_item() {
  clear_layout(item_);
  const std::optional<Pick>& pick = selection_.pick();
  const std::optional<Interval>& range = selection_.range();
  if (!pick && !range) return;
  const ItemDetails details =
      range ? ItemDetails{"A range of " + format_duration(static_cast<double>(range->length())),
                          "",
                          {{"From", moment_text(range->start)}, {"To", moment_text(range->end)}}}
            : item_details(*selection_.lanes(pick->side), pick->item);
  const QString whose = !range && pick->side == 1 ? ", in B" : ", in A";
  append(*item_, make_section_title("Selection" + (selection_.other() ? whose : "")));
  constexpr std::size_t letters_that_fit = 30;
  QLabel* title = make_paragraph(
      details.title.size() > letters_that_fit ? breakable(qt_text(details.title)) : qt_text(details.title),
      "", 14, true);
  title->setObjectName("selection-title");
  append(*item_, title);
  if (!details.meaning.empty()) {
    QLabel* meaning = make_paragraph(qt_text(details.meaning));
    meaning->setObjectName("selection-meaning");
    append(*item_, meaning);
  }
  append(*item_, make_facts(details.facts));
  if (!range && pick->side == 0 && pick->item.kind == LaneKind::Range) {
    QPushButton* button = make_button("Totals of this range", "measure-range", "small");
    connect(button, &QPushButton::clicked, this,
            [this, time = pick->item.time] { selection_.measure(time); });
    append(*item_, button);
  }
  if (const std::optional<RangeTotals>& totals = selection_.range_totals()) {
    item_->addSpacing(8);
    add_totals(*item_, totals->devices, totals->budgets);
  }
}

}  // namespace copyscope
