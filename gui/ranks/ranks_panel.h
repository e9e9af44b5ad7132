#pragma once

#include "gui/ranks/rank_map.h"
#include "gui/state/selection.h"

class QComboBox;
class QLabel;
class QPushButton;
class QStackedLayout;
class QTreeWidget;

namespace copyscope {

/// The Ranks tab: the chart of a job's ranks, the table of its collectives, and the choice of the rank that
/// the verdict and the findings are about.
class RanksPanel : public QWidget {
 public:
  RanksPanel(Document& document, Selection& selection);

  RankMap& map() const { return *map_; }

 private:
  void show_job();
  void show_controls();
  void list_subjects();
  void list_collectives();

  Selection& selection_;
  std::shared_ptr<const JobSummary> job_;
  RankMap* map_;
  QTreeWidget* collectives_;
  QStackedLayout* pages_;
  QComboBox* measure_;
  QComboBox* subject_;
  QPushButton* all_ranks_;
  QLabel* hint_;
};

}  // namespace copyscope
