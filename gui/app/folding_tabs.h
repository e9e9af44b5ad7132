#pragma once

#include <QTabWidget>

namespace copyscope {

/// Tabs that fold down to their bar. A click on a tab unfolds them, and one on the open tab folds them.
class FoldingTabs : public QTabWidget {
  Q_OBJECT

 public:
  FoldingTabs();

  bool is_folded() const { return folded_; }
  void set_folded(bool folded);
  QSize minimumSizeHint() const override;

 signals:
  void folded_changed(bool folded);

 private:
  bool folded_ = false;
};

}  // namespace copyscope
