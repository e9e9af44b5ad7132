#pragma once

#include <QLabel>

class QLineEdit;

namespace copyscope {

/// All of a field's text, on as many lines as it needs. It is hidden while the field has room for the text.
class WholeText : public QLabel {
 public:
  /// `entry` must be deleted with it, as the rest of their row is.
  explicit WholeText(QLineEdit& entry);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void follow_entry();

  QLineEdit& entry_;
};

}  // namespace copyscope
