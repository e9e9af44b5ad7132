#include "gui/state/draft.h"

#include "engine/app/use_cases/open.h"
#include "engine/experiment/format/comments.h"
#include "engine/experiment/format/edits.h"
#include "engine/experiment/format/limits.h"
#include "engine/experiment/verify/forewarn.h"

namespace copyscope {

/// Experiments are small, so a step of undo is simply the whole of one, before and after.
class Draft::Edit : public QUndoCommand {
 public:
  Edit(Draft& draft, const QString& what, QString field, Experiment after)
      : QUndoCommand(what),
        draft_(draft),
        field_(std::move(field)),
        before_(draft.experiment()),
        after_(std::move(after)) {}

  void undo() override { draft_.replace(before_); }
  void redo() override { draft_.replace(after_); }
  int id() const override { return field_.isEmpty() ? -1 : 1; }

  bool mergeWith(const QUndoCommand* command) override {
    const auto* next = static_cast<const Edit*>(command);
    if (next->field_ != field_) return false;
    after_ = next->after_;
    setObsolete(after_ == before_);
    return true;
  }

 private:
  Draft& draft_;
  QString field_;
  Experiment before_;
  Experiment after_;
};

void Draft::reset(Experiment experiment) {
  history_.clear();
  replace(std::move(experiment));
  emit was_reset();
}

void Draft::edit(const QString& what, const std::function<void(Experiment&)>& change, const QString& field) {
  Experiment after = experiment();
  change(after);
  // A lesson's words are true of its own steps at any parameters, and not of other steps.
  if (!after.explanation.empty() && after.explanation == experiment().explanation &&
      !has_same_work(experiment(), after) && is_a_lessons_explanation(after.explanation))
    after.explanation.clear();
  if (!fits_in_a_file(after)) {
    emit refused(
        QString("An experiment can have at most %1 steps, nested %2 deep, %3 parameters and %4 buffers.")
            .arg(limits::steps)
            .arg(limits::nesting)
            .arg(limits::parameters)
            .arg(limits::buffers));
  } else if (after != experiment()) {
    history_.push(new Edit(*this, what, field, std::move(after)));
  }
}

void Draft::replace(Experiment experiment) {
  checked_ = check_experiment(std::move(experiment));
  // Runs of up to this size can be checked for races between two keystrokes.
  constexpr double most_operations = 20'000;
  std::ranges::move(forewarn(checked_, most_operations), std::back_inserter(checked_.warnings));
  emit changed();
}

}  // namespace copyscope
