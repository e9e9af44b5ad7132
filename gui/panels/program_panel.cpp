#include "gui/panels/program_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QTreeWidget>

#include "gui/panels/iteration_panel.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

ProgramPanel::ProgramPanel(Selection& selection)
    : selection_(selection),
      name_(make_paragraph("", "", 15, true)),
      hint_(make_paragraph("", "muted", 12)),
      filter_(new QLineEdit),
      list_(make_list("ranges", "Ranges, the longest first")) {
  name_->setObjectName("program-name");
  filter_->setObjectName("range-filter");
  filter_->setPlaceholderText("Find a range");
  list_->setColumnCount(3);
  list_->setFont(ui_font(12));
  list_->setHeaderHidden(true);
  list_->setTextElideMode(Qt::ElideMiddle);
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  QBoxLayout* top = make_column(nullptr, 7, {6, 0, 6, 0});
  top->addWidget(name_);
  top->addSpacing(4);
  top->addWidget(make_section_title("Ranges"));
  top->addWidget(hint_);
  top->addWidget(filter_);
  QBoxLayout* column = make_column(this, 6, {8, 12, 6, 2});
  column->addLayout(top);
  column->addWidget(list_, 1);
  column->addWidget(new IterationPanel(selection), 1);
  column->addStretch();

  connect(&selection, &Selection::lanes_changed, this, [this](std::size_t side) {
    if (side == 0) load_ranges();
  });
  connect(&selection, &Selection::limit_changed, this, &ProgramPanel::mark_subject);
  connect(filter_, &QLineEdit::textEdited, this, &ProgramPanel::list_ranges);
  connect(list_, &QTreeWidget::itemSelectionChanged, this, [this] {
    if (!list_->selectedItems().isEmpty()) selection_.limit_to(subject_of(*list_->selectedItems().front()));
  });
}

Subject ProgramPanel::subject_of(const QTreeWidgetItem& item) const {
  return {.range = item.data(0, Qt::UserRole).toString().toStdString(), .rank = selection_.subject().rank};
}

void ProgramPanel::load_ranges() {
  job_.cancel();
  groups_.clear();
  filter_->clear();
  list_ranges();
  hint_->clear();
  if (selection_.sweep() == nullptr || !selection_.sweep()->experiment.empty()) return;
  name_->setText(breakable(qt_text(selection_.sweep()->name)));
  if (!selection_.lanes()) return;
  job_.start([index = selection_.lanes()](const Task& /*task*/) { return range_groups(index->trace); },
             [this](std::vector<RangeGroup> groups) {
               groups_ = std::move(groups);
               hint_->setText(groups_.empty()
                                  ? "This trace has no ranges. Put nvtxRangePushA and nvtxRangePop around "
                                    "what matters, or drag across the timeline and press Z."
                                  : "Choose one to limit the verdict and the findings to it.");
               if (!groups_.empty() && !selection_.lanes()->ranks.empty())
                 hint_->setText("They are of all ranks. " + hint_->text());
               list_ranges();
             },
             [this](const QString& message) { hint_->setText(failure_text(message)); });
}

void ProgramPanel::list_ranges() {
  constexpr int most_listed = 500;
  constexpr std::size_t most_without_a_filter = 10;
  const QSignalBlocker quiet(list_);
  list_->clear();
  filter_->setVisible(groups_.size() > most_without_a_filter);
  list_->setVisible(!groups_.empty());
  if (groups_.empty()) return;
  const auto add = [this](const QString& title, const RangeGroup& group) {
    auto* item = new QTreeWidgetItem(
        list_,
        {title, group.count > 1 ? qt_text(format_count(group.count)) + "×" : "", duration_text(group.time)});
    item->setData(0, Qt::UserRole, qt_text(group.name));
    item->setToolTip(0, plain_tooltip(title));
    for (const int column : {1, 2}) item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    item->setFont(2, ui_font(12, true));
  };
  add("Whole run", {"", 1, selection_.lanes()->trace.length()});
  for (const RangeGroup& group : groups_) {
    if (list_->topLevelItemCount() <= most_listed &&
        qt_text(group.name).contains(filter_->text().trimmed(), Qt::CaseInsensitive))
      add(qt_text(group.name), group);
  }
  mark_subject();
}

void ProgramPanel::mark_subject() {
  const QSignalBlocker quiet(list_);
  list_->clearSelection();
  for (int row = 0; row < list_->topLevelItemCount(); ++row) {
    QTreeWidgetItem* item = list_->topLevelItem(row);
    if (subject_of(*item) == selection_.subject()) list_->setCurrentItem(item);
  }
}

}  // namespace copyscope
