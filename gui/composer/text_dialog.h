#pragma once

#include <QDialog>

#include "gui/state/draft.h"

class QLabel;
class QPlainTextEdit;

namespace copyscope {

/// The draft as YAML, checked as it is typed. Applying it is one step of undo. It deletes itself when closed.
class TextDialog : public QDialog {
 public:
  TextDialog(Draft& draft, const QString& yaml, QWidget* parent);

  /// Asks first, if something was typed.
  void reject() override;

 private:
  void check_text();

  QPlainTextEdit* text_;
  QLabel* status_;
  QPushButton* apply_;
  Experiment read_;
};

}  // namespace copyscope
