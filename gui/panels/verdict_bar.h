#pragma once

#include <QWidget>

#include "gui/state/selection.h"

class QBoxLayout;
class QLabel;

namespace copyscope {

/// The answer in one sentence, where it came from, and the headline figures.
class VerdictBar : public QWidget {
 public:
  explicit VerdictBar(const Selection& selection);

  /// Larger by this scale, and with what the hidden panels would say.
  void set_presenting(std::optional<double> scale);
  /// While presenting, it is the title.
  void set_view_name(const QString& name);

 private:
  void refresh();

  const Selection& selection_;
  QLabel* sentence_;
  QLabel* badge_;
  QBoxLayout* figures_;
  QLabel* subtitle_;
  std::optional<double> presenting_;
  QString view_name_;
};

}  // namespace copyscope
