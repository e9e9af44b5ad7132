#include "gui/composer/composer.h"

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QScrollArea>
#include <QToolButton>

#include "engine/experiment/format/yaml.h"
#include "gui/composer/named_rows.h"
#include "gui/composer/step_list.h"
#include "gui/composer/text_dialog.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string describe_sweep(const CheckedExperiment& checked) {
  if (!checked.problems.empty())
    return counted(std::ssize(checked.problems), "mistake") + " to mend: " + checked.problems.front().message;
  Cost most;
  for (const PlannedRun& run : checked.runs) {
    most.pinned_bytes = std::max(most.pinned_bytes, run.cost.pinned_bytes);
    most.device_bytes = std::max(most.device_bytes, run.cost.device_bytes);
  }
  std::string text = counted(std::ssize(checked.runs), "run");
  if (most.pinned_bytes > 0) text += " · " + format_size(most.pinned_bytes) + " pinned";
  return most.device_bytes > 0 ? text + " · " + format_size(most.device_bytes) + " on the GPU" : text;
}

QWidget* make_environment(Draft& draft) {
  auto* section = new QWidget;
  auto* form = new FieldForm(
      draft, environment_fields(), "environment",
      [](Experiment& experiment) -> Fields& { return experiment.environment; }, FieldForm::Shown::OnlyRare);
  QLabel* problem = make_problem_label();
  QBoxLayout* heading = make_row(nullptr, 0);
  heading->addWidget(make_section_title("Environment"), 1);
  heading->addWidget(form->make_more_button("environment-more"));
  QBoxLayout* column = make_column(section, 2);
  column->addLayout(heading);
  column->addWidget(form);
  column->addWidget(problem);
  QObject::connect(&draft, &Draft::changed, section, [&draft, form, problem] {
    const ProblemsAt problems(draft.checked(), Spot::Part::Environment, {});
    form->show_values(draft.experiment().environment, problems);
    problems.show_in(*problem);
  });
  return section;
}

}  // namespace

Composer::Composer(Document& document, QWidget* forecast)
    : draft_(document.draft()),
      name_(new Entry),
      description_(make_paragraph("", "muted", 12)),
      steps_(new StepList(draft_)),
      summary_(make_paragraph("", "muted", 12)) {
  name_->setObjectName("experiment-name");
  name_->setAccessibleName("The experiment's name");
  name_->setPlaceholderText("Name this experiment");
  name_->setProperty("role", "bare");
  name_->setFont(ui_font(15, true));
  name_->setMaxLength(100);
  summary_->setObjectName("sweep-summary");

  auto* form = new QWidget;
  QBoxLayout* sections = make_column(form, 5, {14, 6, 10, 2});
  sections->addWidget(name_);
  sections->addWidget(description_);
  sections->addWidget(new ParameterRows(draft_));
  sections->addWidget(new BufferRows(draft_));
  sections->addSpacing(2);
  sections->addWidget(steps_);
  sections->addWidget(make_environment(draft_));
  sections->addStretch();
  scroller_ = make_vertical_scroller(form);
  QBoxLayout* column = make_column(this, 0);
  column->addWidget(scroller_, 1);
  QLayout* footer = make_footer();
  column->addLayout(footer);
  footer->addWidget(forecast);

  connect(name_, &QLineEdit::textEdited, this, [this](const QString& text) {
    draft_.edit(
        "Rename experiment", [&](Experiment& experiment) { experiment.name = text.trimmed().toStdString(); },
        name_->objectName());
  });
  connect(steps_, &StepList::opened, this, keep_in_view);
  connect(&document, &Document::was_reset, steps_, &StepList::close_step);
  connect(&draft_, &Draft::changed, this, &Composer::refresh);
  refresh();
}

QLayout* Composer::make_footer() {
  QPushButton* add = make_button("Add step…", "add-step");
  auto* menu = new QMenu(add);
  for (const StepSpec& spec : step_specs()) {
    if (spec.kind == StepKind::Sync || spec.kind == StepKind::Alloc || spec.kind == StepKind::Repeat)
      menu->addSeparator();
    QAction* action = menu->addAction(qt_text(spec.summary + '\t' + spec.name), this,
                                      [this, &spec] { steps_->add_step(spec.kind); });
    action->setObjectName("add-" + qt_text(spec.name));
  }
  add->setMenu(menu);
  add->setToolTip("The new step goes after the open one or, if that is a block, into it.");
  QPushButton* as_text = make_button("Edit as text", "edit-as-text");
  connect(as_text, &QPushButton::clicked, this, &Composer::edit_as_text);
  QBoxLayout* buttons = make_row(nullptr, 8);
  buttons->addWidget(add);
  buttons->addWidget(as_text);
  buttons->addStretch();
  QBoxLayout* footer = make_column(nullptr, 5, {14, 5, 10, 6});
  footer->addLayout(buttons);
  footer->addWidget(summary_);
  return footer;
}

void Composer::refresh() {
  const Experiment& experiment = draft_.experiment();
  show_text(*name_, experiment.name);
  description_->setText(qt_text(experiment.description));
  description_->setVisible(!experiment.description.empty());
  summary_->setText(qt_text(describe_sweep(draft_.checked())));
  set_look(summary_, "role", draft_.checked().problems.empty() ? "muted" : "bad");
}

void Composer::edit_as_text() {
  (new TextDialog(draft_, qt_text(write_experiment(draft_.experiment())), this))->open();
}

void Composer::scroll_to_first_mistake() {
  for (QLabel* label : findChildren<QLabel*>("problem")) {
    if (!label->isVisible()) continue;
    scroller_->ensureWidgetVisible(label);
    return;
  }
}

}  // namespace copyscope
