#include "gui/panels/kernels_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPainter>
#include <QPushButton>
#include <QStyledItemDelegate>
#include <QTableView>

#include "gui/panels/whose.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// Draws a bar to the left of a row's share.
class ShareDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& cell) const override {
    constexpr int room_for_text = 48;
    QStyledItemDelegate::paint(painter, option, cell);
    QRectF bar = option.rect.adjusted(10, 6, -room_for_text, -6);
    bar.setWidth(std::max(1.0, bar.width() * cell.data(KernelModel::bar_role).toDouble()));
    painter->fillRect(bar, cell.siblingAtColumn(0).data(Qt::DecorationRole).value<QColor>());
  }
};

}  // namespace

KernelsPanel::KernelsPanel(Selection& selection)
    : selection_(selection),
      model_(new KernelModel(this)),
      table_(make_table("kernels", "Kernels")),
      by_range_(make_choice_button("By range", "kernels-by-range")),
      filter_(new QLineEdit),
      hint_(new ElidedLabel("muted", 12)) {
  QPushButton* by_name = make_choice_button("By name", "kernels-by-name");
  by_name->setChecked(true);
  by_range_->setToolTip("By the innermost range that was open when each kernel was launched");
  filter_->setObjectName("kernel-filter");
  filter_->setAccessibleName("Filter the names");
  filter_->setPlaceholderText("Find a name");
  filter_->setFont(ui_font(12));
  filter_->setFixedWidth(140);
  hint_->setObjectName("kernel-count");
  QBoxLayout* controls = make_row(nullptr, 4, {20, 6, 20, 2});
  for (QWidget* control : QList<QWidget*>{by_name, by_range_, filter_}) controls->addWidget(control);
  controls->addSpacing(6);
  controls->addWidget(hint_, 1);
  QBoxLayout* page = make_row(nullptr, 0, {14, 0, 6, 0});
  page->addWidget(table_);
  QBoxLayout* column = make_column(this, 0);
  column->addLayout(controls);
  column->addLayout(page, 1);
  setFocusProxy(table_);
  set_up_table();

  connect(by_range_, &QPushButton::toggled, this, &KernelsPanel::refresh);
  connect(filter_, &QLineEdit::textEdited, this, &KernelsPanel::refresh);
  connect(&selection, &Selection::limit_changed, this, &KernelsPanel::refresh);
  connect(&selection, &Selection::lanes_changed, this, [this](std::size_t side) {
    if (side == 0) refresh();
  });
}

void KernelsPanel::set_up_table() {
  table_->setModel(model_);
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  table_->setItemDelegateForColumn(static_cast<int>(KernelColumn::Share), new ShareDelegate(this));
  // The names of one template differ only near their ends.
  table_->setTextElideMode(Qt::ElideMiddle);
  make_sortable(*table_);
  QHeaderView* header = table_->horizontalHeader();
  int column = 0;
  for (const int width : {0, 72, 78, 124, 78, 82}) header->resizeSection(column++, width);
  header->setSectionResizeMode(0, QHeaderView::Stretch);
  header->setSortIndicator(static_cast<int>(KernelColumn::Total), Qt::DescendingOrder);
  connect(header, &QHeaderView::sortIndicatorChanged, this, &KernelsPanel::refresh);
  const auto show_longest = [this](const QModelIndex& cell) {
    selection_.zoom_to(model_->totals_at(cell.row()).example);
  };
  connect(table_, &QTableView::clicked, this, show_longest);
  connect(table_, &QTableView::activated, this, show_longest);
}

void KernelsPanel::showEvent(QShowEvent* /*event*/) {
  if (stale_) refresh();
}

void KernelsPanel::refresh() {
  job_.cancel();
  const QHeaderView* header = table_->horizontalHeader();
  KernelListing wanted{selection_.lanes() ? selection_.run()->breakdown : nullptr,
                       {by_range_->isChecked(), static_cast<KernelColumn>(header->sortIndicatorSection()),
                        header->sortIndicatorOrder() == Qt::DescendingOrder, filter_->text().toStdString()}};
  // The rows of another run name events that this one does not have.
  if (wanted.breakdown != model_->listing().breakdown) model_->set_listing({});
  if (wanted.order.by_range == model_->listing().order.by_range) wanted.texts = model_->listing().texts;
  hint_->setText(summary());
  stale_ = !isVisible();
  if (stale_ || !wanted.breakdown) return;
  job_.start([wanted](const Task& /*task*/) { return list_kernels(wanted); },
             [this](KernelListing listing) {
               const int column = std::max(0, table_->currentIndex().column());
               model_->set_listing(std::move(listing));
               table_->selectionModel()->setCurrentIndex(model_->index(0, column),
                                                         QItemSelectionModel::NoUpdate);
               table_->scrollToTop();
               hint_->setText(summary());
             },
             [this](const QString& message) { hint_->setText(failure_text(message)); });
}

QString KernelsPanel::summary() const {
  const KernelListing& listing = model_->listing();
  if (!listing.breakdown) return selection_.lanes() ? "" : "A run's kernels appear here, by their time.";
  const Run& run = *selection_.run();
  if (listing.all().empty())
    return run.subject.is_whole() ? "This run has no kernels." : "This part has no kernels.";
  std::string text = counted(std::ssize(listing.all()), listing.order.by_range ? "range" : "name");
  if (listing.rows.size() < listing.all().size())
    text = format_count(std::ssize(listing.rows)) + " of " + text;
  if (const JobSummary* job = job_of(run))
    text += run.subject.rank ? ", on " + lead_process_of(&run)
                             : ", added up over " + counted(std::ssize(job->ranks), "rank");
  if (!run.subject.is_whole()) text += ", " + run.subject.text();
  return qt_text(text + ". Click one to see its longest kernel.");
}

}  // namespace copyscope
