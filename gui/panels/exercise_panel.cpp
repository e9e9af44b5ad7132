#include "gui/panels/exercise_panel.h"

#include <QBoxLayout>
#include <QPushButton>

#include "engine/app/report/explanation.h"
#include "engine/app/report/verdict.h"
#include "engine/app/use_cases/exercise.h"
#include "gui/theme/widgets.h"

namespace copyscope {

ExercisePanel::ExercisePanel(Document& document, const Selection& selection, QWidget* findings)
    : draft_(document.draft()),
      selection_(selection),
      card_(new QFrame),
      target_(make_paragraph("", "", 14, true)),
      hint_(make_button("Findings", "reveal-findings", "small")),
      solution_(make_button("Answer", "reveal-answer", "small")),
      answer_(make_paragraph()),
      verdict_(make_paragraph("", "", 13, true)),
      findings_(new QWidget) {
  card_->setProperty("role", "card");
  target_->setObjectName("exercise-goal");
  answer_->setObjectName("exercise-solution");
  QBoxLayout* buttons = make_row(nullptr, 6);
  buttons->addWidget(make_label("Show", "muted", 12));
  for (QPushButton* button : {hint_, solution_}) {
    button->setCheckable(true);
    buttons->addWidget(button, 1);
    connect(button, &QPushButton::toggled, this, &ExercisePanel::refresh);
  }
  QBoxLayout* inside = make_column(card_, 7, {12, 10, 12, 11});
  inside->addWidget(make_section_title("Exercise"));
  inside->addWidget(target_);
  inside->addWidget(make_paragraph("Change the experiment on the left, and press Run.", "muted", 12));
  inside->addLayout(buttons);
  inside->addWidget(answer_);
  inside->addWidget(verdict_);
  make_column(findings_, 0)->addWidget(findings);
  QBoxLayout* column = make_column(this, 14);
  column->addWidget(card_);
  column->addWidget(findings_);
  connect(&document, &Document::was_reset, this, [this] {
    for (QPushButton* button : {hint_, solution_}) button->setChecked(false);
  });
  connect(&draft_, &Draft::changed, this, &ExercisePanel::refresh);
  connect(&selection, &Selection::run_changed, this, &ExercisePanel::refresh);
  refresh();
}

void ExercisePanel::refresh() {
  const Experiment& experiment = draft_.experiment();
  const Run* run = selection_.run();
  const bool is_exercise = experiment.exercise.has_value();
  card_->setVisible(is_exercise);
  findings_->setVisible(!is_exercise || hint_->isChecked());
  if (!is_exercise) return;
  target_->setText(with_whole_figures(qt_text(target_text(*experiment.exercise))));
  solution_->setVisible(!experiment.explanation.empty());
  answer_->setVisible(solution_->isChecked());
  verdict_->setVisible(hint_->isChecked() && run != nullptr);
  if (solution_->isChecked())
    answer_->setText(
        qt_text(run == nullptr ? experiment.explanation : explanation_of(experiment, *selection_.sweep())));
  if (run != nullptr && hint_->isChecked()) verdict_->setText(qt_text(verdict(without_mark(*run))));
}

}  // namespace copyscope
