#include "gui/panels/iteration_panel.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QScrollArea>

#include "engine/app/report/program_report.h"
#include "gui/panels/whose.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

IterationPanel::IterationPanel(Selection& selection)
    : selection_(selection), column_(make_column(nullptr, 6)) {
  auto* content = new QWidget;
  QBoxLayout* outer = make_column(content, 0, {6, 6, 6, 6});
  outer->addLayout(column_);
  outer->addStretch();
  make_column(this, 0)->addWidget(make_vertical_scroller(content));
  connect(&selection, &Selection::iteration_changed, this, &IterationPanel::refresh);
  connect(&selection, &Selection::run_changed, this, &IterationPanel::refresh);
  refresh();
}

void IterationPanel::refresh() {
  job_.cancel();
  clear_layout(column_);
  const ProgramSummary* program = selection_.program();
  setVisible(program != nullptr && !program->loops.empty());
  if (isHidden()) return;
  column_->addWidget(make_section_title("This iteration"));
  const std::optional<IterationIndex> shown = selection_.iteration();
  if (!shown) {
    column_->addWidget(make_paragraph(
        "Click an iteration in the strip to see how it differs from the typical one.", "muted", 12));
    return;
  }
  // A chosen rank has its own calls, and its own times for the same iterations.
  const Run* run = &selection_.whole()->run;
  std::shared_ptr<const Structure> structure = selection_.whole()->structure;
  if (const std::vector<Loop>& own = selection_.run()->program->loops;
      selection_.subject().is_whole() && shown->loop < own.size() &&
      own[shown->loop].iterations() == program->loops[shown->loop].iterations()) {
    run = selection_.run();
    structure = selection_.structure();
  }
  const Loop& loop = run->program->loops[shown->loop];
  const std::string whose = lead_process_of(run);
  const QString time = duration_text(loop.iteration(shown->iteration).length());
  column_->addWidget(make_paragraph(
      with_whole_figures(
          qt_text(whose.empty() ? "It" : "On " + whose + " it") +
          QString(" takes %1. The median is %2, and half of the iterations take from %3 to %4.")
              .arg(time, duration_text(loop.time.median), duration_text(loop.time.low),
                   duration_text(loop.time.high))),
      "", 12));
  if (shown->iteration >= loop.warm_up && !loop.counts(shown->iteration))
    column_->addWidget(make_paragraph(
        "The recorder gathered evidence in this one, so it is in no figure of the loop.", "muted", 12));
  if (shown->iteration == loop.typical()) return;
  job_.start(
      [structure, summary = run->program, at = *shown](const Task& /*task*/) {
        return differences_of_iteration(*structure, summary->loops[at.loop], at.iteration);
      },
      [this](const std::vector<IterationDifference>& differences) { list_differences(differences); },
      [this](const QString& message) {
        column_->addWidget(make_paragraph(failure_text(message), "bad", 12));
      });
}

void IterationPanel::list_differences(const std::vector<IterationDifference>& differences) {
  constexpr std::size_t most_listed = 5;
  column_->addWidget(make_paragraph(differences.empty()
                                        ? "No call or kernel takes much longer than in the typical one."
                                        : "What takes longer than in the typical one:",
                                    "muted", 12));
  for (std::size_t i = 0; i < std::min(most_listed, differences.size()); ++i) {
    QLabel* text = make_paragraph(with_whole_figures(qt_text(difference_text(differences[i]))), "", 12);
    text->setObjectName("iteration-difference");
    QPushButton* link = make_link("Show", "show-difference");
    link->setEnabled(differences[i].longest != none);
    connect(link, &QPushButton::clicked, this,
            [this, event = differences[i].longest] { selection_.go_to(event); });
    auto* card = new QFrame;
    card->setProperty("role", "card");
    QBoxLayout* row = make_row(card, 8, {10, 6, 10, 6});
    row->addWidget(text, 1);
    row->addWidget(link, 0, Qt::AlignTop);
    column_->addWidget(card);
  }
}

}  // namespace copyscope
