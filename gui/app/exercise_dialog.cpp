#include "gui/app/exercise_dialog.h"

#include <QDialog>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QPushButton>

#include "engine/app/use_cases/exercise.h"
#include "engine/experiment/code/cuda_code.h"
#include "engine/experiment/format/limits.h"
#include "engine/prediction/model/profile.h"
#include "gui/state/job.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

/// It starts on the device that the run was simulated for, if that is one of these.
QComboBox* make_exercise_devices(const Sweep& sweep) {
  auto* list = new Dropdown("exercise-device");
  for (const std::string& name : bundled_profile_names())
    list->addItem("Simulated " + qt_text(name).toUpper(), qt_text(name));
  for (const EverydayGpu& gpu : everyday_gpus())
    list->addItem("Simulated " + qt_text(gpu.title), qt_text(gpu.name));
  list->setCurrentIndex(list->findData(default_profile));
  for (int i = 0; i < list->count() && sweep.source == Source::Simulated; ++i) {
    if (write_profile(load_profile(list->itemData(i).toString().toStdString())) == sweep.profile)
      list->setCurrentIndex(i);
  }
  list->addItem("Any real GPU", Exercise::real_gpu);
  return list;
}

QPlainTextEdit* make_exercise_text(const char* name, const std::string& text) {
  auto* field = new QPlainTextEdit(qt_text(text));
  field->setObjectName(name);
  field->setTabChangesFocus(true);
  field->setFixedHeight(76);
  return field;
}

std::string typed_in(const QPlainTextEdit* field) {
  // A character takes up to four bytes.
  return field->toPlainText().left(limits::description_length / 4).trimmed().toStdString();
}

}  // namespace

void open_exercise_dialog(QWidget* parent, const Sweep& alone,
                          const std::function<void(const Experiment&)>& set) {
  const Run& run = alone.runs.front();
  const CheckedExperiment checked = check_experiment(alone.parsed_experiment().value_or(Experiment()));
  auto* dialog = new QDialog(parent);
  dialog->setWindowTitle("Set an exercise");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setMinimumWidth(560);
  QPlainTextEdit* task = make_exercise_text("exercise-task", checked.experiment.description);
  QPlainTextEdit* answer = make_exercise_text(
      "exercise-answer", checked.experiment.exercise ? checked.experiment.explanation : "");
  answer->setPlaceholderText("Shown only on request");
  auto* target = new QLineEdit;
  target->setObjectName("exercise-target");
  target->setPlaceholderText("Such as 10 ms" +
                             (run.time() ? ". This run takes " + duration_text(run.time()->median) : ""));
  QComboBox* device = make_exercise_devices(alone);
  QLabel* note = make_paragraph("Students start from “" + qt_text(run.label()) +
                                    "”. They must reach the target with the same results, and "
                                    "see no verdict and no findings until they ask. The exercise opens in a "
                                    "new window: save it there, or export it.",
                                "muted", 12);
  note->setObjectName("exercise-note");
  QPushButton* cancel = make_button("Cancel", "cancel-exercise");
  QPushButton* make = make_button("Set the exercise", "make-exercise", "primary");
  auto* form = new QFormLayout;
  for (const auto& [label, field] : {std::pair<const char*, QWidget*>{"Task", task},
                                     {"Target", target},
                                     {"Device", device},
                                     {"Answer", answer}})
    form->addRow(label, field);
  lay_out_dialog(dialog, form, note, cancel, make);
  target->setFocus();
  const auto fail = [note, make](const QString& message) {
    make->setEnabled(true);
    note->setText(failure_text(message));
    set_look(note, "role", "bad");
  };
  // Checking a run of a million operations takes seconds. Closing the dialog cancels that.
  const auto job = std::make_shared<Job>("Checking the run");
  QObject::connect(dialog, &QDialog::finished, dialog, [job] { job->cancel(); });
  QObject::connect(make, &QPushButton::clicked, dialog, [=, name = run.name] {
    if (checked.runs.empty()) return fail(qt_text(checked.problems.front().message));
    if (target->text().trimmed().isEmpty()) return fail("Give a target time, such as 10 ms.");
    make->setEnabled(false);
    job->start(
        [checked, name, time = target->text().toStdString(),
         gpu = device->currentData().toString().toStdString(), words = typed_in(task),
         solution = typed_in(answer)](const Task& /*task*/) {
          return set_exercise(checked, run_named(checked, name),
                              {parse_as(Dimension::Duration, time), gpu, words, solution});
        },
        [dialog, set](const Experiment& exercise) {
          dialog->accept();
          set(exercise);
        },
        fail);
  });
  dialog->open();
}

}  // namespace copyscope
