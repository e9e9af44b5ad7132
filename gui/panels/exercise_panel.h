#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QLabel;
class QPushButton;

namespace copyscope {

/// Holds the findings. In an exercise it shows the target in their place, and reveals them and the answer
/// only on request.
class ExercisePanel : public QWidget {
 public:
  ExercisePanel(Document& document, const Selection& selection, QWidget* findings);

 private:
  void refresh();

  Draft& draft_;
  const Selection& selection_;
  QWidget* card_;
  QLabel* target_;
  QPushButton* hint_;
  QPushButton* solution_;
  QLabel* answer_;
  QLabel* verdict_;
  QWidget* findings_;
};

}  // namespace copyscope
