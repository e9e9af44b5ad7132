#pragma once

#include <QWidget>

#include "engine/report/facts.h"
#include "gui/state/selection.h"

class QBoxLayout;

namespace copyscope {

/// Beside the timeline: how the run stands and what is wrong with it, the selected item, and the run's
/// totals.
class DetailsPanel : public QWidget {
 public:
  DetailsPanel(Document& document, Selection& selection);

 private:
  void show_run();
  void show_item();
  QWidget* make_run_card(const Sweep& sweep, const Run& run);
  QWidget* make_facts(const std::vector<Fact>& facts);

  Document& document_;
  Selection& selection_;
  QBoxLayout* run_;
  QBoxLayout* item_;
  QBoxLayout* totals_;
  bool edited_since_ = false;
};

}  // namespace copyscope
