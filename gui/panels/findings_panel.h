#pragma once

#include <QWidget>

#include "gui/state/findings.h"

class QBoxLayout;

namespace copyscope {

/// A card for each finding, with Show me, Preview and Try it.
class FindingsPanel : public QWidget {
 public:
  explicit FindingsPanel(Findings& findings);

 private:
  void refresh();
  QWidget* make_card(const Advice& advice, const Finding& finding);
  QLayout* make_buttons(const Finding& finding);
  QWidget* make_together(const Advice& advice);

  Findings& findings_;
  QBoxLayout* column_;
};

}  // namespace copyscope
