#include "gui/panels/activity_bar.h"

#include <QAction>
#include <QBoxLayout>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>

#include "gui/state/job.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

ActivityBar::ActivityBar()
    : title_(make_label("", "muted", 12)),
      progress_(new QProgressBar),
      cancel_(new QAction("&Cancel Loading, Sorting or Saving", this)) {
  title_->setObjectName("activity");
  progress_->setTextVisible(false);
  progress_->setFixedWidth(120);
  cancel_->setShortcut(Qt::SHIFT | Qt::Key_Escape);
  QPushButton* button = make_link("Cancel", "cancel-activity");
  QBoxLayout* row = make_row(this, 8, {0, 0, 10, 0});
  for (QWidget* widget : std::initializer_list<QWidget*>{title_, progress_, button}) row->addWidget(widget);
  connect(button, &QPushButton::clicked, cancel_, &QAction::trigger);
  connect(cancel_, &QAction::triggered, this, [] {
    if (!Job::under_way().empty()) Job::under_way().front()->interrupt();
  });
  auto* timer = new QTimer(this);
  connect(timer, &QTimer::timeout, this, &ActivityBar::refresh);
  timer->start(100);
  refresh();
}

void ActivityBar::refresh() {
  constexpr qint64 milliseconds_unseen = 200;
  const Job* job = Job::under_way().empty() ? nullptr : Job::under_way().front();
  cancel_->setEnabled(job != nullptr);
  // A status bar shows its widgets as it sees fit, so the parts hide themselves.
  for (QWidget* part : findChildren<QWidget*>())
    part->setVisible(job != nullptr && job->milliseconds() > milliseconds_unseen);
  if (job == nullptr) return;
  title_->setText(job->title() + "…");
  // With no range, the bar only shows that something is going on.
  progress_->setMaximum(job->done() > 0 ? 100 : 0);
  progress_->setValue(static_cast<int>(100 * job->done()));
}

}  // namespace copyscope
