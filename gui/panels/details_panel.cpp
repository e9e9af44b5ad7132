#include "gui/panels/details_panel.h"

#include <QBoxLayout>
#include <QGridLayout>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollArea>

#include "engine/experiment/yaml.h"
#include "engine/report/explanation.h"
#include "engine/report/item_details.h"
#include "engine/report/verdict.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

/// Shown at once, as a widget that waits for the next event to appear makes the panel jump.
void append(QBoxLayout& layout, QWidget* widget) {
  layout.addWidget(widget);
  widget->show();
}

}  // namespace

DetailsPanel::DetailsPanel(Document& document, Selection& selection)
    : document_(document),
      selection_(selection),
      run_(make_column(nullptr, 7)),
      item_(make_column(nullptr, 7)),
      explanation_(make_column(nullptr, 7)),
      totals_(make_column(nullptr, 7)) {
  auto* content = new QWidget;
  QBoxLayout* column = make_column(content, 20, {13, 14, 13, 10});
  for (QBoxLayout* section : {run_, item_, explanation_, totals_}) column->addLayout(section);
  column->addStretch();
  make_column(this, 0)->addWidget(make_vertical_scroller(content));
  connect(&selection, &Selection::run_changed, this, &DetailsPanel::show_run);
  connect(&document, &Document::results_changed, this, &DetailsPanel::show_run);
  connect(&document.draft(), &Draft::changed, this, [this] {
    const Sweep* sweep = selection_.sweep();
    if (sweep != nullptr && edited_since_ == is_of_the_draft(*sweep)) show_run();
  });
  connect(&selection, &Selection::item_changed, this, &DetailsPanel::show_item);
  show_run();
  show_item();
}

QWidget* DetailsPanel::make_run_card(const Sweep& sweep, const Run& run) {
  auto* card = new QFrame;
  card->setProperty("role", "card");
  QBoxLayout* column = make_column(card, 7, {12, 10, 12, 11});
  QLabel* title = make_paragraph(qt_text(run.label()), "", 14, true);
  title->setObjectName("run-title");
  column->addWidget(title);
  const RunIndex index = *selection_.index();
  const std::optional<std::size_t> fastest = sweep.fastest();
  if (const std::string rank = standing(sweep, index.run); !rank.empty())
    column->addWidget(make_paragraph(qt_text(rank), fastest == index.run ? "good" : ""));
  for (const Diagnostic& each : run.diagnostics) {
    column->addWidget(make_paragraph(qt_text(each.message), each.severity == Severity::Error     ? "bad"
                                                            : each.severity == Severity::Warning ? "caution"
                                                                                                 : ""));
  }
  column->addWidget(make_paragraph(
      qt_text(sweep.provenance() + ", " + sweep.started.substr(0, sweep.started.find('T')) + '.'), "muted",
      12));
  edited_since_ = !is_of_the_draft(sweep);
  if (edited_since_)
    column->addWidget(
        make_paragraph("This run is of another experiment than the one in the composer.", "caution", 12));
  if (fastest && fastest != index.run) {
    QPushButton* button = make_button("Show the fastest", "show-fastest");
    connect(button, &QPushButton::clicked, this,
            [this, best = RunIndex{index.sweep, *fastest}] { selection_.show_run(best); });
    column->addWidget(button, 0, Qt::AlignLeft);
  }
  return card;
}

QWidget* DetailsPanel::make_facts(const std::vector<Fact>& facts) {
  auto* table = new QWidget;
  QBoxLayout* column = make_column(table, 6);
  for (const Fact& fact : facts) {
    QBoxLayout* row = make_row(nullptr, 10);
    column->addLayout(row);
    row->addWidget(make_label(qt_text(fact.label), "muted"), 0, Qt::AlignTop);
    if (fact.link == none) {
      QLabel* value = make_paragraph(qt_text(fact.value));
      value->setAlignment(Qt::AlignRight | Qt::AlignTop);
      value->setTextInteractionFlags(Qt::TextSelectableByMouse);
      row->addWidget(value, 1);
      continue;
    }
    QPushButton* link = make_button(qt_text(fact.value), "fact-link", "link");
    link->setCursor(Qt::PointingHandCursor);
    link->setMinimumWidth(1);
    connect(link, &QPushButton::clicked, this, [this, event = fact.link] { selection_.go_to(event); });
    row->addWidget(link, 1);
  }
  return table;
}

bool DetailsPanel::is_of_the_draft(const Sweep& sweep) const {
  // The words around an experiment do not change its runs.
  Experiment draft = document_.draft().experiment();
  const bool same_text = sweep.experiment == write_experiment(draft);
  draft.description = draft.explanation = "";
  return same_text || sweep.experiment == write_experiment(draft);
}

void DetailsPanel::set_has_gpu(bool has_gpu) {
  has_gpu_ = has_gpu;
  show_explanation();
}

void DetailsPanel::show_explanation() {
  clear_layout(explanation_);
  const std::string text = selection_.sweep() == nullptr
                               ? ""
                               : explanation_of(document_.draft().experiment(), *selection_.sweep());
  if (text.empty()) return;
  static const QRegularExpression figure_and_unit(R"((\d) ([mµn]s|GB/s|[KM]iB))");
  QLabel* paragraph =
      make_paragraph(qt_text(text).replace('\n', "\n\n").replace(figure_and_unit, "\\1\u00A0\\2"));
  paragraph->setObjectName("explanation");
  QPushButton* button = make_button(has_gpu_ ? "Run on my GPU" : "Simulate it (no GPU found)", "run-lesson");
  button->setToolTip("Adds your results beside these. ");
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
  append(*totals_, make_section_title("Totals of the timeline"));
  append(*totals_, make_facts(run_facts(*run)));
}

void DetailsPanel::show_item() {
  clear_layout(item_);
  if (selection_.run() == nullptr || !selection_.run()->trace) return;
  append(*item_, make_section_title("Selection"));
  if (!selection_.item()) {
    append(*item_,
           make_paragraph(
               "Click a bar or a gap for its details. Drag to pan, and turn the wheel with Ctrl to zoom.",
               "muted"));
    return;
  }
  const ItemDetails details = item_details(selection_.lanes()->trace, *selection_.item());
  QLabel* title = make_paragraph(qt_text(details.title), "", 14, true);
  title->setObjectName("selection-title");
  append(*item_, title);
  append(*item_, make_facts(details.facts));
}

}  // namespace copyscope
