#include "gui/composer/composer.h"

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>
#include <QTimer>
#include <QToolButton>

#include "engine/experiment/format/edits.h"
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
    return counted(std::ssize(checked.problems), "error") + ": " + checked.problems.front().message;
  if (!checked.warnings.empty())
    return counted(std::ssize(checked.warnings), "warning") + ": " + checked.warnings.front().message;
  Cost most;
  for (const PlannedRun& run : checked.runs) {
    most.pinned_bytes = std::max(most.pinned_bytes, run.cost.pinned_bytes);
    most.device_bytes = std::max(most.device_bytes, run.cost.device_bytes);
  }
  std::string text = counted(std::ssize(checked.runs), "run");
  if (most.pinned_bytes > 0) text += " · " + format_size(most.pinned_bytes) + " pinned";
  return most.device_bytes > 0 ? text + " · " + format_size(most.device_bytes) + " device" : text;
}

/// The steps say more than the buffers do, and must not be pushed out of sight.
bool has_too_many_rows(const Experiment& experiment, int window_height) {
  constexpr int rows_that_fit_anywhere = 4;
  constexpr int height_of_a_row = 30;
  constexpr int height_of_the_rest = 640;
  // A size that is too long for its field is spelt out on another row.
  constexpr std::size_t letters_that_fit = 9;
  const auto formulas = std::ranges::count_if(experiment.buffers, [](const Buffer& each) {
    return each.fields.text("size").size() > letters_that_fit;
  });
  const auto rows = std::ssize(experiment.parameters) + std::ssize(experiment.buffers) + formulas;
  return rows > rows_that_fit_anywhere && height_of_the_rest + height_of_a_row * rows > window_height;
}

/// It is shown once it has a value, or when `reveal` asks for it.
QWidget* make_environment(Draft& draft, QAction* reveal) {
  auto* section = new QWidget;
  auto* form = new FieldForm(
      draft, environment_fields(), "environment",
      [](Experiment& experiment) -> Fields& { return experiment.environment; }, FieldForm::Shown::OnlyRare);
  QLabel* problem = make_problem_mark();
  QBoxLayout* heading = make_row(nullptr, 0);
  heading->addWidget(make_section_title("Environment"), 1);
  QToolButton* more = form->make_more_button("environment-more");
  heading->addWidget(problem);
  heading->addWidget(more);
  QBoxLayout* column = make_column(section, 2);
  column->addLayout(heading);
  column->addWidget(form);
  QObject::connect(reveal, &QAction::triggered, section, [section, more] {
    section->show();
    more->setChecked(true);
    keep_in_view(section);
  });
  QObject::connect(&draft, &Draft::was_reset, section, [&draft, section, more] {
    more->setChecked(false);
    section->setVisible(!draft.experiment().environment.given.empty());
  });
  QObject::connect(&draft, &Draft::changed, section, [&draft, section, form, problem] {
    if (!draft.experiment().environment.given.empty()) section->show();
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
      summary_(make_paragraph("", "muted", 12)),
      forecast_(forecast) {
  name_->setObjectName("experiment-name");
  name_->setAccessibleName("The experiment's name");
  name_->setPlaceholderText("Name this experiment");
  name_->setProperty("role", "bare");
  name_->setFont(ui_font(14, true));
  name_->setMaxLength(100);
  summary_->setObjectName("sweep-summary");

  auto* form = new QWidget;
  QBoxLayout* sections = make_column(form, 5, {14, 6, 10, 2});
  sections->addWidget(name_);
  sections->addWidget(description_);
  sections->addWidget(new ParameterRows(draft_));
  auto* buffers = new BufferRows(draft_);
  sections->addWidget(buffers);
  sections->addSpacing(2);
  sections->addWidget(steps_);
  QLayout* footer = make_footer();
  sections->addWidget(make_environment(draft_, findChild<QAction*>("add-environment")));
  sections->addStretch();
  scroller_ = make_vertical_scroller(form);
  QBoxLayout* column = make_column(this, 0);
  column->addWidget(scroller_, 1);
  column->addLayout(footer);

  connect(name_, &QLineEdit::textEdited, this, [this](const QString& text) {
    draft_.edit(
        "Rename experiment", [&](Experiment& experiment) { experiment.name = text.trimmed().toStdString(); },
        name_->objectName());
  });
  connect(steps_, &StepList::opened, this, keep_in_view);
  connect(&draft_, &Draft::was_reset, this, [this, buffers] {
    scroller_->verticalScrollBar()->setValue(0);
    // The window has its size only once it is shown.
    QTimer::singleShot(0, this, [this, buffers] {
      buffers->set_folded(has_too_many_rows(draft_.experiment(), window()->height()));
    });
  });
  connect(&draft_, &Draft::changed, this, &Composer::refresh);
  refresh();
}

QMenu* Composer::make_add_menu() {
  auto* menu = new QMenu(this);
  for (const StepSpec& spec : step_specs()) {
    if (spec.kind == StepKind::Variant) continue;
    if (spec.kind == StepKind::Sync || spec.kind == StepKind::Alloc || spec.kind == StepKind::Repeat)
      menu->addSeparator();
    QAction* action = menu->addAction(qt_text(spec.summary + '\t' + spec.name), this,
                                      [this, &spec] { steps_->add_step(spec.kind); });
    action->setObjectName("add-" + qt_text(spec.name));
  }
  menu->addSeparator();
  menu->addAction("A variant that starts as a copy\tvariant", this, [this] { steps_->add_variant(true); })
      ->setObjectName("add-variant");
  menu->addAction("An empty variant\tvariant", this, [this] { steps_->add_variant(false); })
      ->setObjectName("add-empty-variant");
  menu->addAction("One of CUDA's environment variables")->setObjectName("add-environment");
  return menu;
}

QMenu* Composer::make_pattern_menu() {
  auto* menu = new QMenu(this);
  menu->setToolTipsVisible(true);
  for (const Experiment& pattern : starting_patterns()) {
    QAction* action = menu->addAction(qt_text(pattern.name), this, [this, pattern] {
      draft_.edit("Start from a pattern", [&](Experiment& experiment) { experiment = pattern; });
      steps_->start_over();
    });
    action->setObjectName(QString("pattern-%1").arg(menu->actions().size()));
    action->setToolTip(qt_text(pattern.description));
  }
  return menu;
}

QLayout* Composer::make_footer() {
  constexpr int height_of_status = 62;
  QPushButton* add = make_button("Add…", "add-step");
  add->setMenu(make_add_menu());
  add->setToolTip("A step or a variant. A new step goes after the open one or, if that is a block, into it.");
  QPushButton* patterns = make_button("Patterns…", "patterns");
  patterns->setMenu(make_pattern_menu());
  patterns->setToolTip("Replaces the experiment with a common one to start from. Undo brings it back.");
  // Replacing an exercise would take its target away.
  connect(&draft_, &Draft::changed, patterns,
          [this, patterns] { patterns->setEnabled(!draft_.experiment().exercise); });
  QPushButton* as_text = make_button("As text", "edit-as-text");
  as_text->setToolTip("Edit the experiment as YAML");
  connect(as_text, &QPushButton::clicked, this, &Composer::edit_as_text);
  QBoxLayout* buttons = make_row(nullptr, 6);
  for (QPushButton* button : {add, patterns, as_text}) {
    button->setStyleSheet("padding: 5px 4px");
    buttons->addWidget(button, 1);
  }
  // An error takes the forecast's place, so that nothing moves when one appears.
  auto* status = new QWidget;
  status->setFixedHeight(height_of_status);
  summary_->setAlignment(Qt::AlignTop);
  QBoxLayout* lines = make_column(status, 2);
  lines->addWidget(summary_, 1);
  lines->addWidget(forecast_);
  QBoxLayout* footer = make_column(nullptr, 5, {14, 5, 10, 4});
  footer->addLayout(buttons);
  footer->addWidget(status);
  return footer;
}

void Composer::show_summary() {
  const CheckedExperiment& checked = draft_.checked();
  const bool is_fine = checked.problems.empty() && checked.warnings.empty();
  summary_->setText(qt_text(describe_sweep(checked)));
  summary_->setToolTip(is_fine ? "" : plain_tooltip(summary_->text()));
  const char* role = checked.problems.empty() ? "caution" : "bad";
  set_look(summary_, "role", is_fine ? "muted" : role);
  summary_->setWordWrap(!is_fine);
  forecast_->setVisible(is_fine);
}

void Composer::refresh() {
  const Experiment& experiment = draft_.experiment();
  show_text(*name_, experiment.name);
  description_->setText(qt_text(experiment.description));
  description_->setVisible(!experiment.description.empty());
  show_summary();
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
