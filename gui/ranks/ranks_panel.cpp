#include "gui/ranks/ranks_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QStackedLayout>
#include <QTreeWidget>

#include "engine/app/report/job_report.h"
#include "gui/ranks/rank_words.h"
#include "gui/state/subject_change.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

QComboBox* make_rank_list(const QString& name, const QString& purpose, int width) {
  auto* list = new Dropdown(name);
  list->setAccessibleName(purpose);
  list->setToolTip(purpose);
  list->setFont(ui_font(12));
  list->setProperty("role", "small");
  list->setFixedWidth(width);
  list->setMaxVisibleItems(20);
  return list;
}

}  // namespace

RanksPanel::RanksPanel(Document& document, Selection& selection)
    : selection_(selection),
      map_(new RankMap),
      collectives_(make_list("collectives", "Collectives, the longest first")),
      pages_(new QStackedLayout),
      measure_(make_rank_list("rank-measure", "What the heat map shows", 140)),
      subject_(make_rank_list("rank-subject", "The rank that the verdict and the findings are about", 156)),
      all_ranks_(make_small_button("‹ All ranks", "rank-all")),
      hint_(new ElidedLabel("muted", 12)) {
  QPushButton* chart = make_choice_button("Time", "rank-times");
  QPushButton* table = make_choice_button("Collectives", "rank-collectives");
  chart->setChecked(true);

  hint_->setObjectName("job-outlook");
  hint_->setContentsMargins(6, 0, 6, 0);
  for (int measure = 0; measure < rank_measure_count; ++measure)
    measure_->addItem(title_of(static_cast<RankMeasure>(measure)));
  collectives_->setFont(ui_font(12));
  collectives_->header()->setFont(ui_font(12));
  collectives_->header()->setStretchLastSection(false);
  collectives_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  auto* table_page = new QWidget;
  make_column(table_page, 0, {14, 0, 6, 0})->addWidget(collectives_);
  pages_->addWidget(map_);
  pages_->addWidget(table_page);
  QBoxLayout* controls = make_row(nullptr, 4, {20, 4, 20, 1});
  for (QWidget* control : QList<QWidget*>{chart, table, measure_, all_ranks_, hint_, subject_})
    controls->addWidget(control, control == hint_ ? 1 : 0);
  QBoxLayout* column = make_column(this, 0);
  column->addLayout(controls);
  column->addLayout(pages_, 1);
  setFocusProxy(map_);

  connect(table, &QPushButton::toggled, this, [this](bool is_down) {
    pages_->setCurrentIndex(is_down ? 1 : 0);
    show_controls();
  });
  connect(measure_, &QComboBox::activated, this,
          [this](int position) { map_->set_measure(static_cast<RankMeasure>(position)); });
  connect(all_ranks_, &QPushButton::clicked, this, [this] { map_->show_ranks(std::nullopt); });
  connect(map_, &RankMap::ranks_changed, this, &RanksPanel::show_controls);
  const auto analyse = [this, &document](std::optional<std::size_t> rank) {
    if (job_)
      analyse_rank(document, selection_, rank ? std::optional(job_->ranks[*rank].number) : std::nullopt);
  };
  connect(map_, &RankMap::rank_activated, this, analyse);
  connect(subject_, &QComboBox::activated, this, [analyse](int position) {
    analyse(position == 0 ? std::nullopt : std::optional<std::size_t>(position - 1));
  });
  connect(&selection, &Selection::run_changed, this, &RanksPanel::show_job);
  connect(&selection, &Selection::lanes_changed, this, &RanksPanel::show_job);
  show_controls();
}

void RanksPanel::show_job() {
  const JobSummary* job = selection_.lanes() ? job_of(*selection_.run()) : nullptr;
  if (job == job_.get()) return;
  job_ = job == nullptr ? nullptr : std::shared_ptr<const JobSummary>(selection_.run()->breakdown, job);
  map_->set_job(job_);
  list_subjects();
  list_collectives();
}

void RanksPanel::show_controls() {
  const bool shows_map = pages_->currentWidget() == map_;
  measure_->setVisible(shows_map);
  all_ranks_->setVisible(shows_map && map_->choices().ranks);
  if (!job_) return hint_->clear();
  measure_->setEnabled(job_->knows_waiting);
  measure_->setCurrentIndex(static_cast<int>(map_->chart().measure()));
  hint_->setText(shows_map || !job_->knows_waiting
                     ? qt_text(job_outlook(*job_))
                     : "Counts, bytes and times are those of the average rank.");
}

void RanksPanel::list_subjects() {
  subject_->clear();
  if (!job_) return;
  QStringList entries{job_->straggler ? "Analyse the late rank" : "Analyse the busiest"};
  for (const Rank& rank : job_->ranks) entries.append(qt_text("Analyse " + list_of_ranks({rank.title})));
  subject_->addItems(entries);
  subject_->setCurrentIndex(selection_.subject().rank ? static_cast<int>(job_->lead) + 1 : 0);
}

void RanksPanel::list_collectives() {
  constexpr std::size_t most_listed = 1000;
  collectives_->clear();
  collectives_->setHeaderHidden(!job_ || job_->collectives.empty());
  if (!job_) return;
  const std::vector<TextRow> rows = collective_rows(*job_);
  fill_list(*collectives_, std::span(rows).first(std::min(rows.size(), most_listed)), collective_alignment);
}

}  // namespace copyscope
