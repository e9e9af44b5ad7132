#pragma once

#include <QSplitter>

#include "gui/export/picture.h"
#include "gui/state/run_control.h"

namespace copyscope {

class ChartView;
class Composer;
class Findings;
class FoldingTabs;
class RanksPanel;
class TimelineView;
class VerdictBar;

/// The panels around a session, and how they are arranged: for a session, which is saved with it, and for the
/// user, which is kept in their settings.
class Workbench : public QSplitter {
  Q_OBJECT

 public:
  Workbench(Document& document, Selection& selection, Search& search, Findings& findings,
            RunControl& control);

  Composer& composer() const { return *composer_; }
  TimelineView& timeline() const { return *timeline_; }
  /// One for each tab, which shows it.
  const QList<QAction*>& tab_actions() const { return tab_actions_; }

  /// They show and hide the left panel, the tabs and the right panel.
  const QList<QAction*>& panel_actions() const { return panel_actions_; }

  /// A run of another file that is being compared with goes into the session too, as one more sweep.
  void store_view_state(Session& session) const;
  PictureRequest picture() const;
  void save_layout() const;
  /// Only the verdict and the timeline, with text of this scale; or everything again.
  void set_presenting(std::optional<double> scale);

 signals:
  void run_requested();

 private:
  QWidget* make_tabs(Search& search, RunControl& control);
  void restore_view_state();
  /// Only a job has the Ranks tab, and it opens on that.
  void offer_ranks();
  void add_panel_actions();
  void arrange_for(bool program);
  void show_panels();
  void open_tab(QWidget* page);

  Document& document_;
  Selection& selection_;
  Composer* composer_;
  TimelineView* timeline_;
  ChartView* chart_;
  VerdictBar* verdict_;
  QWidget* sites_;
  RanksPanel* ranks_;
  FoldingTabs* tabs_;
  QSplitter* middle_ = nullptr;
  bool presenting_ = false;
  QList<QAction*> panel_actions_;
  QList<QAction*> tab_actions_;
};

}  // namespace copyscope
