#pragma once

#include <QWidget>

#include "gui/state/selection.h"
#include "profiling/analysis/call_sites.h"

class QLabel;
class QTreeWidget;

namespace copyscope {

/// The call sites of the run on show, by time lost. Choosing one selects its longest call or copy. It is
/// worked out only while it can be seen.
class SitesPanel : public QWidget {
 public:
  explicit SitesPanel(Selection& selection);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();
  void show_sites(const std::vector<CallSite>& sites);

  Selection& selection_;
  QLabel* hint_;
  QTreeWidget* list_;
  bool stale_ = true;
  Job job_{"Ranking the call sites"};
};

}  // namespace copyscope
