#pragma once

#include <QWidget>

#include "gui/timeline/scene.h"

class QBoxLayout;
class QLabel;
class QLineEdit;
class QScrollBar;
class QStackedLayout;

namespace copyscope {

class BudgetBar;
class IterationStepper;
class PhaseStrip;
class Teaching;
class TimelinePlot;

/// The timeline of the run on show, with its controls.
class TimelineView : public QWidget {
  Q_OBJECT

 public:
  TimelineView(Document& document, Selection& selection, Search& search);

  const Scene& scene() const;
  void set_tracks(const TrackChoices& tracks);
  /// What is in view, once the run has loaded.
  std::optional<Interval> range() const;
  /// It wins over the view that a run would open on.
  void set_range(Interval range, std::optional<std::size_t> lined_up_at = {});
  /// Unfolds a rank of the run on show, by its position, and goes to that time if there is one.
  void show_rank(std::size_t rank, std::optional<Interval> time);
  /// Goes to a finding's evidence, and labels it until something else is selected.
  void show_evidence(const Note& evidence);
  /// Brings a note of the run on that side into view.
  void show_note(const Note& own, std::size_t side);
  /// Larger, and without the controls.
  void set_presenting(std::optional<double> scale);

  /// For the menus. Its own actions() are about the tracks.
  QList<QAction*> navigation_actions() const { return navigation_; }
  QList<QAction*> teaching_actions() const;

 signals:
  /// Escape was pressed with nothing left to clear.
  void escaped();
  /// What is left out may have changed.
  void parts_changed(const copyscope::TrackChoices& choices);

 private:
  QWidget* make_controls(Document& document);
  void add_search(QBoxLayout& row);
  /// Of a run, a subject or a comparison that is new.
  void show_first_view();
  void show_slide();
  void show_strips();
  void show_remark();
  void scroll_to_the_lead();
  void show_panes();
  void show_lanes(std::size_t side);
  void show_menu(QPoint screen_position, const Note& here);
  void follow_the_plot();

  Selection& selection_;
  Search& search_;
  TimelinePlot* plot_;
  Teaching* teaching_ = nullptr;
  BudgetBar* budget_;
  QScrollBar* scroll_bar_;
  QStackedLayout* pages_;
  QLabel* note_;
  QLabel* placeholder_;
  QLineEdit* query_;
  QWidget* controls_ = nullptr;
  QWidget* overview_ = nullptr;
  PhaseStrip* phases_ = nullptr;
  IterationStepper* stepper_ = nullptr;
  Subject viewed_;  ///< The subject that the view last followed.
  std::set<std::string> left_out_;
  bool presenting_ = false;
  bool wants_first_view_ = false;  ///< Once what is loading has come.
  QList<QAction*> navigation_;
  QList<QAction*> grouping_actions_;
};

}  // namespace copyscope
