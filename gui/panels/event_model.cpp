#include "gui/panels/event_model.h"

#include <sstream>

#include "engine/app/report/item_details.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/formats/csv.h"

namespace copyscope {
namespace {

struct EventColumn {
  const char* title;
  const char* unit;  ///< Empty for text.
};

/// In the order of EventField.
constexpr std::array<EventColumn, event_field_count> event_columns{{{"Start", "ns"},
                                                                    {"Duration", "ns"},
                                                                    {"Kind", ""},
                                                                    {"Name", ""},
                                                                    {"Size", "bytes"},
                                                                    {"Bandwidth", "GB/s"},
                                                                    {"Memory", ""},
                                                                    {"Where", ""},
                                                                    {"Queued", "ns"},
                                                                    {"Origin", ""}}};

bool is_figure(int column) {
  return *event_columns.at(column).unit != '\0';
}

std::string cell_text(const Trace& trace, EventId id, EventField field) {
  const Event event = trace.event(id);
  switch (field) {
    case EventField::Start: return moment_text(event.start);
    case EventField::Kind: return std::string(kind_name(trace, id));
    case EventField::Name: return trace.text(event.name);
    case EventField::Memory: return is_copy(event.kind) ? memory_text(event) : "";
    case EventField::Where: return place_name(trace, event.place);
    case EventField::Step:
      return (event.chunk == none ? "" : "chunk " + std::to_string(event.chunk) + ": ") +
             trace.text(event.step);
    default: break;
  }
  const std::optional<double> figure = field_figure(trace, id, field);
  if (!figure) return "";
  if (field == EventField::Size) return format_size(event.bytes);
  return field == EventField::Bandwidth ? format_bandwidth(*figure) : format_duration(*figure);
}

}  // namespace

void EventModel::set_events(std::shared_ptr<const LaneIndex> index, EventList rows) {
  // A reset costs the view time for each row, so there is none if the number of rows stays the same.
  const bool as_many = index && index == index_ &&
                       (rows ? rows->size() : index->trace.size()) == static_cast<std::size_t>(rowCount());
  if (!as_many) beginResetModel();
  index_ = std::move(index);
  rows_ = std::move(rows);
  if (as_many) {
    emit dataChanged(this->index(0, 0), this->index(0, columnCount() - 1));
  } else {
    endResetModel();
  }
}

void EventModel::mark_sorted(int column, Qt::SortOrder order) {
  sorted_column_ = column;
  order_ = order;
  emit headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
}

int EventModel::row_of(EventId event) const {
  if (!index_ || event == none) return -1;
  if (!rows_) return static_cast<int>(event);
  const auto found = std::ranges::find(*rows_, event);
  return found == rows_->end() ? -1 : static_cast<int>(found - rows_->begin());
}

int EventModel::rowCount(const QModelIndex& parent) const {
  if (!index_ || parent.isValid()) return 0;
  return static_cast<int>(rows_ ? rows_->size() : index_->trace.size());
}

QVariant EventModel::data(const QModelIndex& cell, int role) const {
  const EventId id = event_at(cell.row());
  const auto field = static_cast<EventField>(cell.column());
  switch (role) {
    case Qt::DisplayRole: return qt_text(cell_text(index_->trace, id, field));
    case Qt::ToolTipRole:
      return field == EventField::Name || field == EventField::Step || field == EventField::Where
                 ? plain_tooltip(qt_text(cell_text(index_->trace, id, field)))
                 : QVariant();
    case Qt::DecorationRole:
      return field == EventField::Kind ? theme().ink(lane_kind(index_->trace, id)) : QVariant();
    default:
      return role == Qt::TextAlignmentRole ? headerData(cell.column(), Qt::Horizontal, role) : QVariant();
  }
}

QVariant EventModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal) return {};
  if (role == Qt::TextAlignmentRole)
    return static_cast<int>(Qt::AlignVCenter | (is_figure(section) ? Qt::AlignRight : Qt::AlignLeft));
  if (role != Qt::DisplayRole) return {};
  QString title = event_columns.at(section).title;
  if (section == sorted_column_) title += order_ == Qt::DescendingOrder ? " ↓" : " ↑";
  return title;
}

std::string events_for_a_spreadsheet(const Trace& trace, const std::vector<EventId>& events,
                                     const Task& task) {
  std::ostringstream text;
  CsvWriter table(text, '\t');
  for (const auto& [title, unit] : event_columns)
    table.text(*unit == '\0' ? title : std::string(title) + " (" + unit + ')');
  table.end_row();
  for (std::size_t row = 0; row < events.size(); ++row) {
    task.reach(row, events.size());
    for (int column = 0; column < event_field_count; ++column) {
      const auto field = static_cast<EventField>(column);
      const std::optional<double> figure = field_figure(trace, events[row], field);
      if (!is_figure(column)) {
        table.text(cell_text(trace, events[row], field));
      } else if (figure && field != EventField::Bandwidth) {
        table.integer(std::llround(*figure));
      } else {
        table.real(figure);
      }
    }
    table.end_row();
  }
  return text.str();
}

}  // namespace copyscope
