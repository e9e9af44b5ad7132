#pragma once

#include <QWidget>

#include "gui/panels/event_model.h"

class QLabel;
class QLineEdit;
class QTableView;

namespace copyscope {

/// The events of the run on show that match the search and lie in the measured range. It is filled only while
/// it can be seen, and sorted off the window's thread.
class EventTable : public QWidget {
 public:
  EventTable(Selection& selection, Search& search);

  bool busy() const { return sorter_.running() || copier_.running(); }

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void set_up_table();
  void mark_stale();
  void show_rows(const EventList& rows);
  void show_pick();
  void copy();

  Selection& selection_;
  Search& search_;
  EventModel* model_;
  QTableView* table_;
  QLineEdit* filter_;
  QLabel* count_;
  bool stale_ = true;
  bool of_job_ = false;
  bool following_ = false;  ///< The table's row is being set from the selection, not the other way round.
  Job sorter_{"Sorting the events"};
  Job copier_{"Copying the events"};
};

}  // namespace copyscope
