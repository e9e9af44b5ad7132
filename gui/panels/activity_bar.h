#pragma once

#include <QWidget>

class QLabel;
class QProgressBar;

namespace copyscope {

/// The oldest titled Job that has taken more than a moment, with its progress and a way to cancel it.
class ActivityBar : public QWidget {
 public:
  ActivityBar();

  /// Belongs in a menu too.
  QAction* cancel_action() const { return cancel_; }

 private:
  void refresh();

  QLabel* title_;
  QProgressBar* progress_;
  QAction* cancel_;
};

}  // namespace copyscope
