#include "gui/panels/compare_panel.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QHeaderView>
#include <QPushButton>
#include <QScrollArea>
#include <QTreeWidget>

#include "engine/app/report/comparison.h"
#include "gui/panels/kernel_model.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

const char* basis_sentence(Basis basis) {
  switch (basis) {
    case Basis::Iteration: return "Compared by iteration, as both have the same loop.";
    case Basis::Range: return "Compared within the same range of each.";
    case Basis::Work: return "Compared by the work after CUDA's start-up, as they share no loop.";
    case Basis::Whole: return "Compared from start to end.";
  }
  return "";
}

}  // namespace

ComparePanel::ComparePanel(const Document& document, Selection& selection)
    : document_(document),
      selection_(selection),
      choice_(new Dropdown("compare-with")),
      verdict_(make_paragraph("", "", 15, true)),
      caveats_(make_paragraph("", "muted", 12)),
      rows_(make_list("differences", "Differences")) {
  choice_->setAccessibleName("The run to compare with");
  choice_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  choice_->setMaxVisibleItems(24);
  verdict_->setObjectName("compare-verdict");
  caveats_->setObjectName("compare-caveats");
  rows_->setFont(ui_font(12));
  rows_->setTextElideMode(Qt::ElideMiddle);
  rows_->setHeaderLabels({"", "A", "B", "Change"});
  rows_->header()->setFont(ui_font(12));
  rows_->header()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
  rows_->header()->setStretchLastSection(false);
  rows_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  rows_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  QPushButton* browse = make_button("File…", "compare-file", "small");
  browse->setToolTip("Compare with a run of another session, or with a trace");
  auto* summary = new QWidget;
  summary->setProperty("role", "paper");
  QBoxLayout* left = make_column(summary, 7, {0, 0, 4, 0});
  left->addWidget(make_section_title("Compare with"));
  QBoxLayout* chooser = make_row(nullptr, 6);
  chooser->addWidget(choice_, 1);
  chooser->addWidget(browse);
  left->addLayout(chooser);
  left->addWidget(verdict_);
  left->addWidget(caveats_);
  left->addStretch();
  QBoxLayout* row = make_row(this, 10, {20, 10, 4, 0});
  row->addWidget(make_vertical_scroller(summary), 3);
  row->addWidget(rows_, 5);
  setFocusProxy(choice_);

  connect(browse, &QPushButton::clicked, this, &ComparePanel::file_wanted);
  connect(choice_, &QComboBox::activated, this, &ComparePanel::choose);
  // The file was chosen for comparison with a run of the old session.
  connect(&document, &Document::was_reset, this, [this] { opener_.cancel(); });
  connect(&document, &Document::results_changed, this, &ComparePanel::list_runs);
  connect(&selection, &Selection::other_changed, this, &ComparePanel::list_runs);
  connect(&selection, &Selection::run_changed, this, &ComparePanel::show_differences);
  connect(&selection, &Selection::lanes_changed, this, &ComparePanel::show_differences);
  connect(&selection, &Selection::other_limit_changed, this, &ComparePanel::show_differences);
  list_runs();
}

void ComparePanel::add_file(const QStringList& names) {
  opener_.start(
      [files = std_texts(names)](const Task& task) { return open_results(files, task); },
      [this, name = names.front()](Session opened) {
        file_ = std::move(opened);
        file_name_ = QFileInfo(name).fileName();
        run_in_file_ = twin_in(file_, selection_.run() == nullptr ? "" : selection_.run()->name);
        selection_.compare_with_file(file_.sweeps[run_in_file_->sweep].with_only(run_in_file_->run));
      },
      [this](const QString& message) {
        if (message.isEmpty()) return;
        caveats_->setText(message);
        set_look(caveats_, "role", "bad");
      });
}

/// An entry holds its run's number, which is negative for the other file's. A prediction has none.
void ComparePanel::list_runs() {
  choice_->clear();
  choice_->addItem("Nothing", 0);
  for (const Session* session : {&document_.session(), &std::as_const(file_)}) {
    const bool own = session != &file_;
    for (std::size_t sweep = 0; sweep < session->sweeps.size(); ++sweep) {
      const Sweep& runs = session->sweeps[sweep];
      QString origin = own ? "" : " · " + file_name_;
      if (session->sweeps.size() > 1)
        origin += QString(" · set %1, %2").arg(sweep + 1).arg(qt_text(name_of(runs.source)));
      for (std::size_t run = 0; run < runs.runs.size(); ++run) {
        const std::optional<Timing> time = runs.runs[run].time();
        choice_->addItem(qt_text(runs.runs[run].label()) + " · " +
                             (time ? duration_text(time->median) : "failed") + origin,
                         static_cast<int>((own ? 1 : -1) * session->run_number({sweep, run})));
        const bool from_file = selection_.other() && !selection_.other_index() &&
                               selection_.other()->runs.front().trace == runs.runs[run].trace;
        if (own ? selection_.other_index() == RunIndex{sweep, run}
                : from_file && run_in_file_ == RunIndex{sweep, run})
          choice_->setCurrentIndex(choice_->count() - 1);
      }
    }
  }
  if (selection_.other() && choice_->currentIndex() == 0) {
    choice_->addItem(qt_text(selection_.other()->runs.front().name));
    choice_->setCurrentIndex(choice_->count() - 1);
  }
  show_differences();
}

void ComparePanel::choose(int position) {
  if (choice_->itemData(position).isNull()) return;
  const int number = choice_->itemData(position).toInt();
  if (number == 0) return selection_.compare_with(std::nullopt);
  if (number > 0) return selection_.compare_with(document_.session().find_run(number));
  run_in_file_ = file_.find_run(-number);
  selection_.compare_with_file(file_.sweeps[run_in_file_->sweep].with_only(run_in_file_->run));
}

void ComparePanel::show_differences() {
  rows_->clear();
  const std::optional<Comparison> result = selection_.comparison();
  const bool comparing = result.has_value();
  rows_->setHeaderHidden(!comparing);
  verdict_->setVisible(comparing);
  set_look(caveats_, "role", "muted");
  if (!comparing && selection_.other() && selection_.run() != nullptr) {
    caveats_->setText("Comparing…");
    return;
  }
  if (!comparing) {
    caveats_->setText(
        "Choose a second run, or Ctrl-click one in the list. It is stacked under the first, on the same time "
        "axis.");
    return;
  }
  const Comparison& comparison = *result;
  verdict_->setText(with_whole_figures(qt_text(comparison.verdict)));
  const char* role = comparison.outcome == Outcome::Faster ? "good" : "bad";
  set_look(verdict_, "role", comparison.outcome == Outcome::TooClose ? "" : role);
  QStringList caveats{basis_sentence(comparison.basis)};
  for (const std::string& each : comparison.caveats) caveats.append(qt_text(each));
  if (selection_.other_is_from_a_file()) caveats.append("Saving this session stores B in it.");
  caveats_->setText(caveats.join(' '));
  list_differences(comparison.differences);
}

void ComparePanel::list_differences(const std::vector<Difference>& differences) {
  const auto add_heading = [this](const QString& text) {
    auto* item = new QTreeWidgetItem(rows_, {text});
    item->setFont(0, ui_font(12, true));
    item->setFirstColumnSpanned(true);
    item->setFlags(Qt::ItemIsEnabled);
  };
  const auto add_row = [this](const QString& label, const Difference& each) {
    auto* item = new QTreeWidgetItem(rows_, {label, qt_text(each.a), qt_text(each.b), qt_text(each.change)});
    item->setToolTip(0, kernel_tooltip(each.kernel.empty() ? each.label : each.kernel));
    for (const int column : {1, 2, 3}) item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
  };
  if (differences.empty()) return;
  // The kernels come straight after the time, as the few rows in view should name what changed.
  const auto kernels =
      std::ranges::find_if(differences, [](const Difference& each) { return !each.kernel.empty(); });
  if (kernels != differences.begin()) add_row(qt_text(differences.front().label), differences.front());
  if (kernels != differences.end()) add_heading("The kernels that differ most");
  for (const Difference& each : std::span(kernels, differences.end()))
    add_row(kernel_label(each.kernel), each);
  if (kernels - differences.begin() < 2) return;
  if (kernels != differences.end()) add_heading("All the GPU's time and work");
  for (const Difference& each : std::span(differences.begin() + 1, kernels))
    add_row(qt_text(each.label), each);
}

}  // namespace copyscope
