#pragma once

#include <QAbstractTableModel>

#include "gui/state/search.h"
#include "profiling/analysis/event_query.h"

namespace copyscope {

/// Some events of a trace as rows, with a column for each EventField. It makes text only for the rows on
/// screen.
class EventModel : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  /// With no list, all events in order of start.
  void set_events(std::shared_ptr<const LaneIndex> index, EventList rows);
  const std::shared_ptr<const LaneIndex>& lanes() const { return index_; }
  EventId event_at(int row) const { return rows_ ? (*rows_)[row] : row; }
  /// For the headings. The rows come sorted.
  void mark_sorted(int column, Qt::SortOrder order);
  int sorted_column() const { return sorted_column_; }
  Qt::SortOrder sort_order() const { return order_; }
  /// -1 if it is not listed.
  int row_of(EventId event) const;

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& /*parent*/ = {}) const override { return event_field_count; }
  QVariant data(const QModelIndex& cell, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  std::shared_ptr<const LaneIndex> index_;
  EventList rows_;
  int sorted_column_ = 0;
  Qt::SortOrder order_ = Qt::AscendingOrder;
};

/// Tab-separated, with headings that name the units and with plain numbers, as a spreadsheet wants them.
std::string events_for_a_spreadsheet(const Trace& trace, const std::vector<EventId>& events,
                                     const Task& task);

}  // namespace copyscope
