#pragma once

#include <QWidget>

#include "engine/app/report/facts.h"
#include "gui/state/selection.h"

class QBoxLayout;

namespace copyscope {

/// Beside the timeline: how the run stands and what is wrong with it, the selected item, and the run's
/// totals.
class DetailsPanel : public QWidget {
  Q_OBJECT
 public:
  DetailsPanel(Document& document, Selection& selection, QWidget* findings);

  void set_has_gpu(bool has_gpu);

 signals:
  void run_requested();

 private:
  void show_run();
  void show_explanation();
  bool is_of_the_draft(const Sweep& sweep) const;
  void show_item();
  QWidget* make_run_card(const Sweep& sweep, const Run& run);
  QWidget* make_facts(const std::vector<Fact>& facts);
  QWidget* make_budget(const TimeBudget& budget);
  void add_totals(QBoxLayout& section, std::vector<DeviceTotals> devices, std::vector<TimeBudget> budgets,
                  bool causes_of_loop = false);

  Document& document_;
  Selection& selection_;
  QBoxLayout* run_;
  QBoxLayout* item_;
  QBoxLayout* explanation_;
  QBoxLayout* totals_;
  bool edited_since_ = false;
  bool totals_unfolded_ = false;
  bool has_gpu_ = true;
};

}  // namespace copyscope
