#pragma once

#include <QWidget>

#include "gui/state/findings.h"

class QBoxLayout;

namespace copyscope {

/// A card for each finding, what they save together, and what is not advised.
class FindingsPanel : public QWidget {
 public:
  explicit FindingsPanel(Findings& findings);

 private:
  void refresh();
  QWidget* make_together(const Advice& advice);

  Findings& findings_;
  QBoxLayout* column_;
};

}  // namespace copyscope
