#pragma once

#include <QWidget>

#include "engine/experiment/code/listing.h"
#include "gui/state/selection.h"

class QLabel;
class QPlainTextEdit;

namespace copyscope {

/// The composer's experiment as a CUDA program, at the point of the run on show.
class CodePanel : public QWidget {
  Q_OBJECT

 public:
  CodePanel(Document& document, const Selection& selection);

  /// Highlights the lines of a step and of the steps in it.
  void show_step(const StepPath& step);

 signals:
  void step_chosen(const StepPath& step);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  void highlight();

  const Draft& draft_;
  const Selection& selection_;
  QLabel* hint_;
  QPlainTextEdit* text_;
  Listing code_;
  StepPath step_;
};

}  // namespace copyscope
