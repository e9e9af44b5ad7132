#include "gui/panels/event_table.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QShortcut>
#include <QTableView>
#include <numeric>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {

EventTable::EventTable(Selection& selection, Search& search)
    : selection_(selection),
      search_(search),
      model_(new EventModel(this)),
      table_(make_table("events", "Events")),
      filter_(new QLineEdit),
      count_(new ElidedLabel("muted", 12)) {
  filter_->setObjectName("event-filter");
  filter_->setAccessibleName("Filter the events");
  filter_->setToolTip(plain_tooltip(search_help));
  filter_->setFont(ui_font(12));
  filter_->setFixedWidth(220);
  count_->setObjectName("event-count");
  QPushButton* copy_button = make_small_button("Copy", "copy-events");
  copy_button->setToolTip(
      "Copies the table for a spreadsheet or, if several rows are selected, those. Ctrl+C copies the "
      "selected rows.");
  QBoxLayout* controls = make_row(nullptr, 10, {20, 6, 20, 2});
  controls->addWidget(filter_);
  controls->addWidget(count_, 1);
  controls->addWidget(copy_button);
  QBoxLayout* column = make_column(this, 0);
  column->addLayout(controls);
  column->addWidget(table_, 1);
  setFocusProxy(table_);
  set_up_table();

  connect(copy_button, &QPushButton::clicked, this, [this] {
    const QItemSelection chosen = table_->selectionModel()->selection();
    if (chosen.size() == 1 && chosen.front().height() == 1) table_->clearSelection();
    copy();
  });
  connect(new QShortcut(QKeySequence::Copy, table_, nullptr, nullptr, Qt::WidgetShortcut),
          &QShortcut::activated, this, &EventTable::copy);
  connect(filter_, &QLineEdit::textEdited, &search, &Search::set_text);
  connect(&search, &Search::text_changed, this, [this] {
    if (filter_->text() != search_.text()) filter_->setText(search_.text());
  });
  connect(&search, &Search::matches_changed, this, &EventTable::mark_stale);
  connect(&selection, &Selection::range_changed, this, [this, shown = std::optional<Interval>()]() mutable {
    if (std::exchange(shown, selection_.range()) != selection_.range()) mark_stale();
  });
  connect(&selection, &Selection::pick_changed, this, &EventTable::show_pick);
}

void EventTable::set_up_table() {
  table_->setModel(model_);
  make_sortable(*table_);
  QHeaderView* header = table_->horizontalHeader();
  header->setSortIndicator(0, Qt::AscendingOrder);
  header->setStretchLastSection(true);
  int column = 0;
  for (const int width : {116, 80, 122, 150, 70, 92, 134, 170, 80, 230})
    header->resizeSection(column++, width);

  header->setSectionsMovable(true);
  header->moveSection(static_cast<int>(EventField::Step), static_cast<int>(EventField::Memory));
  connect(header, &QHeaderView::sortIndicatorChanged, this, &EventTable::mark_stale);
  // The current row alone is not the user's choice: taking the focus sets it too.
  const auto follow = [this] {
    const QModelIndex cell = table_->currentIndex();
    if (!following_ && table_->selectionModel()->isSelected(cell))
      selection_.go_to(model_->event_at(cell.row()));
  };
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, follow);
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, follow);
  connect(table_, &QTableView::activated, this,
          [this](const QModelIndex& cell) { selection_.zoom_to(model_->event_at(cell.row())); });
}

void EventTable::showEvent(QShowEvent* /*event*/) {
  if (stale_) {
    mark_stale();
  } else {
    show_pick();
  }
}

void EventTable::mark_stale() {
  sorter_.cancel();
  const std::shared_ptr<const LaneIndex>& index = selection_.lanes();
  if (index != model_->lanes()) model_->set_events(nullptr, nullptr);
  stale_ = !isVisible() || search_.running();
  if (stale_) return;
  const auto field = static_cast<EventField>(table_->horizontalHeader()->sortIndicatorSection());
  const bool descending = table_->horizontalHeader()->sortIndicatorOrder() == Qt::DescendingOrder;

  const bool in_order = field == EventField::Start && !descending;
  if (!index || (in_order && !selection_.range())) {
    show_rows(search_.matches());
    return;
  }
  sorter_.start(
      [index, matches = search_.matches(), range = selection_.range(), field, descending,
       in_order](const Task& task) {
        std::vector<EventId> rows = matches ? *matches : std::vector<EventId>(index->trace.size());
        if (!matches) std::iota(rows.begin(), rows.end(), 0);
        const TimeFilter filter = range ? TimeFilter(*range) : TimeFilter();
        std::erase_if(rows,
                      [&](EventId id) { return !filter.admits(item_for_event(index->trace, id).time); });
        if (!in_order) sort_events(index->trace, rows, field, descending, task);
        return std::make_shared<const std::vector<EventId>>(std::move(rows));
      },
      [this](const EventList& rows) { show_rows(rows); },
      [this](const QString& message) {
        const QSignalBlocker quiet(table_->horizontalHeader());
        table_->horizontalHeader()->setSortIndicator(model_->sorted_column(), model_->sort_order());
        count_->setText(message.isEmpty() ? "Sorting was cancelled." : message);
      });
}

void EventTable::show_rows(const EventList& rows) {
  const int column = std::max(0, table_->currentIndex().column());
  const QScopedValueRollback following(following_, true);
  table_->selectionModel()->clear();
  model_->set_events(selection_.lanes(), rows);
  model_->mark_sorted(table_->horizontalHeader()->sortIndicatorSection(),
                      table_->horizontalHeader()->sortIndicatorOrder());
  table_->viewport()->update();
  table_->scrollToTop();
  const bool communicates = selection_.lanes() && selection_.lanes()->kinds.contains(LaneKind::Communication);
  filter_->setPlaceholderText(communicates ? "Filter, as in: communication rank 1"
                                           : "Filter, as in: upload >1 MiB");
  // In a job, the column that names an event's rank moves to the front.
  QHeaderView* header = table_->horizontalHeader();
  if (const bool of_job = selection_.lanes() && !selection_.lanes()->ranks.empty();
      std::exchange(of_job_, of_job) != of_job)
    header->moveSection(header->visualIndex(static_cast<int>(EventField::Where)),
                        static_cast<int>(of_job ? EventField::Kind : EventField::Queued));
  std::string count = counted(selection_.lanes() ? selection_.lanes()->trace.size() : 0, "event");
  if (search_.matches() || selection_.range()) count = format_count(model_->rowCount()) + " of " + count;
  if (selection_.range()) count += ", in the measured range";
  const bool search_failed = !search_.matches() && !search_.status().isEmpty();
  count_->setText(search_failed ? search_.status() : qt_text(count));
  if (table_->hasFocus())
    table_->selectionModel()->setCurrentIndex(model_->index(0, column), QItemSelectionModel::NoUpdate);
  // A table that the user has sorted stays at its top, and does not scroll to the selection.
  if (table_->horizontalHeader()->sortIndicatorSection() == 0 &&
      table_->horizontalHeader()->sortIndicatorOrder() == Qt::AscendingOrder)
    show_pick();
}

void EventTable::show_pick() {
  if (!isVisible() || model_->lanes() != selection_.lanes()) return;
  const std::optional<Pick>& pick = selection_.pick();
  const EventId event = pick && pick->side == 0 ? pick->item.event : none;
  const QModelIndex current = table_->currentIndex();
  if (table_->selectionModel()->isSelected(current) && model_->event_at(current.row()) == event) return;
  const QScopedValueRollback following(following_, true);
  table_->setCurrentIndex(model_->index(model_->row_of(event), std::max(0, current.column())));
}

void EventTable::copy() {
  constexpr std::size_t most_rows = 1'000'000;  // Spreadsheets take little more.
  if (model_->rowCount() == 0) return;
  QItemSelection chosen = table_->selectionModel()->selection();
  if (chosen.isEmpty()) chosen.select(model_->index(0, 0), model_->index(model_->rowCount() - 1, 0));
  std::ranges::sort(chosen, {}, &QItemSelectionRange::top);
  std::vector<EventId> events;
  for (const QItemSelectionRange& part : chosen) {
    for (int row = part.top(); row <= part.bottom() && events.size() < most_rows; ++row)
      events.push_back(model_->event_at(row));
  }
  const std::string done = "Copied " + counted(std::ssize(events), "row") +
                           (events.size() == most_rows ? ". For more, export the events as CSV." : ".");
  copier_.start(
      [index = model_->lanes(), events](const Task& task) {
        return qt_text(events_for_a_spreadsheet(index->trace, events, task));
      },
      [this, done](const QString& text) {
        QApplication::clipboard()->setText(text);
        count_->setText(qt_text(done));
      },
      [this](const QString& message) { count_->setText(failure_text(message)); });
}

}  // namespace copyscope
