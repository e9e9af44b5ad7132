#include "gui/app/folding_tabs.h"

#include <QStackedWidget>
#include <QTabBar>

#include "gui/theme/widgets.h"

namespace copyscope {

FoldingTabs::FoldingTabs() {
  setProperty("role", "paper");
  setAttribute(Qt::WA_StyledBackground);
  connect(this, &QTabWidget::tabBarClicked, this, [this](int tab) {
    if (tab >= 0) set_folded(!folded_ && tab == currentIndex());
  });
}

void FoldingTabs::set_folded(bool folded) {
  if (std::exchange(folded_, folded) == folded) return;
  findChild<QStackedWidget*>(QString(), Qt::FindDirectChildrenOnly)->setVisible(!folded);
  set_look(tabBar(), "folded", folded);
  setMaximumHeight(folded ? tabBar()->sizeHint().height() : QWIDGETSIZE_MAX);
  updateGeometry();
  emit folded_changed(folded);
}

QSize FoldingTabs::minimumSizeHint() const {
  constexpr int least_unfolded = 150;
  return {0, folded_ ? tabBar()->sizeHint().height() : least_unfolded};
}

}  // namespace copyscope
