#include "gui/panels/data_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QStyledItemDelegate>
#include <QTreeWidget>

#include "engine/app/report/buffer_report.h"
#include "gui/panels/whose.h"
#include "gui/theme/life_chips.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

constexpr int life_column = buffer_alignment.size();
constexpr int needless_column = life_column - 1;

class BufferDelegate : public QStyledItemDelegate {
 public:
  BufferDelegate(const std::shared_ptr<const Breakdown>& shown, QObject* parent)
      : QStyledItemDelegate(parent), shown_(shown) {}

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& cell) const override {
    constexpr int row_height = 24;
    constexpr int between_columns = 12;
    constexpr int widest_column = 240;
    return {std::min(widest_column, QStyledItemDelegate::sizeHint(option, cell).width() + between_columns),
            row_height};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& cell) const override {
    const BufferTotals& row = shown_->buffers.rows.at(cell.row());
    QStyleOptionViewItem own = option;
    if (cell.column() == needless_column && row.needless > 0)
      own.palette.setColor(QPalette::Text, theme().caution);
    QStyledItemDelegate::paint(painter, own, cell);
    if (cell.column() == life_column) paint_life(*painter, option.rect.adjusted(12, 3, -2, -3), row.life);
  }

 private:
  const std::shared_ptr<const Breakdown>& shown_;
};

}  // namespace

DataPanel::DataPanel(Selection& selection, Search& search)
    : selection_(selection),
      search_(search),
      hint_(new ElidedLabel("muted", 12)),
      list_(make_list("buffers", "Buffers on the GPU, the most needless bytes first")) {
  list_->setFont(ui_font(12));
  list_->setUniformRowHeights(true);
  list_->setItemDelegate(new BufferDelegate(shown_, this));
  list_->header()->setFont(ui_font(12));
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  hint_->setObjectName("buffer-outlook");
  hint_->setContentsMargins(6, 0, 0, 0);
  QBoxLayout* column = make_column(this, 2, {14, 6, 6, 0});
  column->addWidget(hint_);
  column->addWidget(list_, 1);
  setFocusProxy(list_);
  connect(&selection, &Selection::lanes_changed, this, &DataPanel::refresh);
  connect(&selection, &Selection::run_changed, this, &DataPanel::refresh);
  connect(list_, &QTreeWidget::itemSelectionChanged, this, &DataPanel::light_chosen);
  connect(&search, &Search::text_changed, this, [this] {
    if (!search_.text().isEmpty()) list_->clearSelection();
  });
}

void DataPanel::showEvent(QShowEvent* /*event*/) {
  refresh();
}

void DataPanel::hideEvent(QHideEvent* /*event*/) {
  list_->clearSelection();
}

void DataPanel::refresh() {
  constexpr std::size_t most_listed = 1000;
  const Run* run = isVisible() && selection_.lanes() ? selection_.run() : nullptr;
  const bool is_hidden = run != nullptr && run->mark() != nullptr;
  const std::shared_ptr<const Breakdown> wanted = run == nullptr || is_hidden ? nullptr : run->breakdown;
  if (wanted && wanted == shown_) return;
  list_->clearSelection();
  list_->clear();
  shown_ = wanted;
  list_->setHeaderHidden(!shown_ || shown_->buffers.rows.empty());
  if (!shown_ || run == nullptr) {
    hint_->setText(is_hidden ? "The buffers are hidden until the answer is shown."
                             : "A run's buffers appear here, with what moves to and from each.");
    return;
  }
  const BufferTable& table = shown_->buffers;
  const std::string whose = lead_process_of(run);
  hint_->setText(qt_text((whose.empty() ? "" : "These are the buffers of " + whose + ". ") +
                         buffer_outlook(table, selection_.sweep()->is_of_a_program()))
                     .remove('`'));
  std::vector<TextRow> rows = buffer_rows(table, most_listed);
  for (TextRow& row : rows) row.emplace_back();
  rows.front().back() = "  " + life_heading(table);
  fill_list(*list_, rows, std::string(buffer_alignment) + 'l');
  list_->setColumnHidden(life_column, !table.has_traffic());
  for (int row = 0; row < list_->topLevelItemCount(); ++row) {
    QStringList steps;
    for (const LifeStep& step : table.rows[row].life) steps.append(qt_text(step_text(step)));
    list_->topLevelItem(row)->setData(life_column, Qt::AccessibleTextRole, steps.join(", "));
    list_->topLevelItem(row)->setToolTip(life_column, plain_tooltip(steps.join(", ")));
  }
}

void DataPanel::light_chosen() {
  finder_.cancel();
  search_.light(nullptr);
  if (list_->selectedItems().isEmpty() || !selection_.lanes()) return;
  finder_.start(
      [lanes = selection_.lanes(), shown = shown_,
       row = list_->indexOfTopLevelItem(list_->selectedItems().front())](const Task& /*task*/) {
        return std::make_shared<const std::vector<EventId>>(
            events_of(shown->buffers.rows.at(row), lanes->trace, *lanes->explainer->dependencies()));
      },
      [this](const EventList& events) { search_.light(events); },
      [this](const QString& message) { hint_->setText(failure_text(message)); });
}

}  // namespace copyscope
