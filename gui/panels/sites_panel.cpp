#include "gui/panels/sites_panel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QTreeWidget>

#include "engine/app/report/site_table.h"
#include "gui/panels/whose.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

SitesPanel::SitesPanel(Selection& selection)
    : selection_(selection),
      hint_(new ElidedLabel("muted", 12)),
      list_(make_list("call-sites", "Call sites, by time lost")) {
  list_->setFont(ui_font(12));
  list_->header()->setFont(ui_font(12));
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  hint_->setContentsMargins(6, 0, 0, 0);
  QBoxLayout* column = make_column(this, 2, {14, 6, 6, 0});
  column->addWidget(hint_);
  column->addWidget(list_, 1);
  setFocusProxy(list_);
  const auto mark_stale = [this] {
    stale_ = true;
    refresh();
  };
  connect(&selection, &Selection::lanes_changed, this, [mark_stale](std::size_t side) {
    if (side == 0) mark_stale();
  });
  connect(&selection, &Selection::limit_changed, this, mark_stale);
  connect(list_, &QTreeWidget::itemSelectionChanged, this, [this] {
    if (list_->selectedItems().isEmpty()) return;
    selection_.zoom_to(list_->selectedItems().front()->data(0, Qt::UserRole).toUInt());
  });
}

void SitesPanel::showEvent(QShowEvent* /*event*/) {
  refresh();
}

void SitesPanel::refresh() {
  if (!stale_) return;
  job_.cancel();
  if (!isVisible()) return;
  stale_ = false;
  show_sites({});
  if (!selection_.lanes()) return;
  job_.start(
      [structure = selection_.structure()](const Task& task) {
        constexpr std::size_t most_listed = 1000;
        std::vector<CallSite> sites = rank_call_sites(*structure, task);
        sites.resize(std::min(sites.size(), most_listed));
        return sites;
      },
      [this](const std::vector<CallSite>& sites) { show_sites(sites); },
      [this](const QString& message) {
        stale_ = true;
        hint_->setText(failure_text(message));
      });
}

void SitesPanel::show_sites(const std::vector<CallSite>& sites) {
  list_->clear();
  list_->setHeaderHidden(sites.empty());
  if (sites.empty()) return hint_->setText("The calls that copy, wait or allocate appear here.");
  std::string hint;
  if (const std::string whose = lead_process_of(selection_.run()); !whose.empty())
    hint = "These are the calls of " + whose + ". ";
  if (selection_.sweep()->source == Source::Recorded && sites.front().site.empty())
    hint += "Record with source lines to see where these are. ";
  hint_->setText(qt_text(hint + time_lost_meaning));
  fill_list(*list_, call_site_rows(sites), call_site_alignment);
  for (int row = 0; row < list_->topLevelItemCount(); ++row)
    list_->topLevelItem(row)->setData(0, Qt::UserRole, sites[row].longest);
}

}  // namespace copyscope
