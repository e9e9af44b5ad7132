#include "gui/panels/run_list.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDateTime>
#include <QHeaderView>
#include <QMenu>
#include <QTimer>
#include <QToolButton>
#include <QTreeWidget>
#include <numeric>

#include "engine/experiment/format/yaml.h"
#include "gui/theme/message_box.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

QString sweep_title(const Sweep& sweep, std::size_t index) {
  const QDateTime started = QDateTime::fromString(qt_text(sweep.started), Qt::ISODate).toLocalTime();
  return QString("%1 · %2 · %3")
      .arg(index + 1)
      .arg(qt_text(name_of(sweep.source)), started.toString("d MMM, HH:mm"));
}

std::vector<std::size_t> fastest_first(const Sweep& sweep) {
  std::vector<std::pair<bool, Nanoseconds>> ranks;
  ranks.reserve(sweep.runs.size());
  for (const Run& run : sweep.runs) ranks.emplace_back(!run.ranked(), run.ranked() ? run.time()->median : 0);
  std::vector<std::size_t> order(sweep.runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t run) { return ranks[run]; });
  return order;
}

/// Cutting a label short would hide the value in which it differs from its neighbours.
QString two_lines_if_long(QString label) {
  constexpr qsizetype longest_line = 25;
  if (label.size() <= longest_line) return label;
  const qsizetype space = label.lastIndexOf(label.contains(" × ") ? " × " : " ", longest_line);
  return space > 0 ? label.replace(space, 1, QChar::LineSeparator) : label;
}

QTreeWidgetItem* make_run_item(const Run& run, std::size_t index) {
  QString time = "failed";
  if (run.time()) time = run.verified == false ? "wrong data" : duration_text(run.time()->median);
  auto* item = new QTreeWidgetItem({two_lines_if_long(qt_text(run.label())), time});
  item->setData(0, Qt::UserRole, QVariant::fromValue(index));
  item->setToolTip(0, plain_tooltip(qt_text(run.name) + "\nCtrl-click to compare with it"));
  item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
  item->setFont(1, ui_font(13, true));
  if (run.failed()) item->setForeground(1, theme().bad);
  return item;
}

}  // namespace

RunList::RunList(Document& document, Selection& selection, const RunControl& control)
    : document_(document),
      selection_(selection),
      sweeps_(new Dropdown("sweeps")),
      more_(make_glyph_button("…", "sweep-actions", "More for these runs")),
      runs_(make_list("runs", "Runs, fastest first")) {
  sweeps_->setFont(ui_font(12));
  sweeps_->setToolTip("Each press of Run adds a set of runs, and the earlier sets are kept.");
  runs_->setColumnCount(2);
  runs_->setHeaderHidden(true);
  runs_->header()->setStretchLastSection(false);
  runs_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  runs_->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
  QBoxLayout* heading = make_row(nullptr, 4, {6, 0, 4, 0});
  heading->addWidget(make_section_title("Runs"), 1);
  heading->addWidget(sweeps_);
  heading->addWidget(more_);
  QBoxLayout* column = make_column(this, 4, {8, 7, 6, 2});
  column->addLayout(heading);
  column->addWidget(runs_, 1);
  setMinimumHeight(110);
  add_sweep_actions(control);

  connect(&document, &Document::results_changed, this, &RunList::refresh);
  connect(&selection, &Selection::other_changed, this, [this] {
    if (selection_.index() && listed_sweep_) mark_current();
  });
  connect(&selection, &Selection::run_changed, this, [this] {
    if (selection_.index() && selection_.index()->sweep == listed_sweep_) {
      mark_current();
    } else {
      refresh();
    }
  });
  connect(runs_, &QTreeWidget::itemSelectionChanged, this, [this] {
    const QList<QTreeWidgetItem*> chosen = runs_->selectedItems();
    if (chosen.isEmpty()) {
      mark_current();
      return;
    }
    const RunIndex run{*listed_sweep_, chosen.front()->data(0, Qt::UserRole).value<std::size_t>()};
    if (!QApplication::keyboardModifiers().testFlag(Qt::ControlModifier)) {
      // A click on B swaps the two. The keys step past it, and leave it as the baseline.
      const std::optional<RunIndex> before = selection_.index();
      const bool swaps =
          before && run == selection_.other_index() && QApplication::mouseButtons() != Qt::NoButton;
      selection_.show_run(run);
      if (swaps) selection_.compare_with(*before);
      return;
    }
    selection_.compare_with(run);
    mark_current();
  });
  // Choosing the run on show again resumes a load that was cancelled.
  for (const auto chosen : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
    connect(runs_, chosen, this, [this] { selection_.show_run(*selection_.index()); });
  connect(sweeps_, &QComboBox::activated, this, [this](int index) {
    const Sweep& sweep = document_.session().sweeps.at(index);
    if (!sweep.runs.empty())
      selection_.show_run({static_cast<std::size_t>(index), sweep.fastest().value_or(0)});
  });
  refresh();
}

void RunList::add_sweep_actions(const RunControl& control) {
  auto* menu = new QMenu(more_);
  menu->addAction("Put Their Experiment in the Composer", this,
                  [this] {
                    try {
                      document_.draft().edit("Restore experiment", [this](Experiment& experiment) {
                        experiment = read_experiment(selection_.sweep()->experiment, "Their experiment");
                      });
                    } catch (const Error& error) {
                      emit document_.draft().refused(error.what());
                    }
                  })
      ->setObjectName("restore-experiment");
  QAction* remove = menu->addAction("Delete These Runs…", this, [this] {
    const QMessageBox* question =
        open_message(this, "Delete runs", "Delete this set of runs? This cannot be undone.",
                     QMessageBox::Yes | QMessageBox::Cancel);
    connect(question, &QDialog::finished, this, [this](int answer) {
      if (answer == QMessageBox::Yes) document_.remove_sweep(selection_.index()->sweep);
    });
  });
  remove->setObjectName("delete-runs");
  connect(&control, &RunControl::started, remove, [remove] { remove->setEnabled(false); });
  connect(&control, &RunControl::finished, remove, [remove] { remove->setEnabled(true); });
  connect(more_, &QToolButton::clicked, menu,
          [this, menu] { menu->popup(more_->mapToGlobal(more_->rect().bottomLeft())); });
}

void RunList::refresh() {
  const std::vector<Sweep>& sweeps = document_.session().sweeps;
  const Sweep* sweep = selection_.sweep();
  listed_sweep_ = sweep == nullptr ? std::nullopt : std::optional(selection_.index()->sweep);
  sweeps_->clear();
  for (std::size_t i = 0; i < sweeps.size(); ++i) sweeps_->addItem(sweep_title(sweeps[i], i));
  sweeps_->setCurrentIndex(static_cast<int>(listed_sweep_.value_or(0)));
  sweeps_->setVisible(sweeps.size() > 1);
  more_->setVisible(sweep != nullptr);

  const QSignalBlocker quiet(runs_);
  runs_->clear();
  if (sweep == nullptr) return;
  for (const std::size_t run : fastest_first(*sweep))
    runs_->addTopLevelItem(make_run_item(sweep->runs[run], run));
  mark_current();
}

void RunList::mark_current() {
  const QSignalBlocker quiet(runs_);
  for (int row = 0; row < runs_->topLevelItemCount(); ++row) {
    QTreeWidgetItem* item = runs_->topLevelItem(row);
    const RunIndex run{*listed_sweep_, item->data(0, Qt::UserRole).value<std::size_t>()};
    if (run == selection_.index()) runs_->setCurrentItem(item);
    item->setData(0, Qt::FontRole,
                  run == selection_.other_index() ? QVariant(ui_font(13, true)) : QVariant());
  }
  // The list may not have its height yet.
  QTimer::singleShot(0, runs_, [this] { runs_->scrollToItem(runs_->currentItem()); });
}

}  // namespace copyscope
