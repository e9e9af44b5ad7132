#pragma once

#include <set>

#include "gui/composer/step_card.h"

namespace copyscope {

/// The composer's nested steps. At most one is open, and a new step goes after it or, if it is a block, into
/// it.
class StepList : public QWidget {
  Q_OBJECT

 public:
  explicit StepList(Draft& draft);

  void add_step(StepKind kind);
  /// As a copy of the open step's variant, or with no steps.
  void add_variant(bool as_a_copy);
  void open(const StepPath& path);
  /// Closes the open step, and folds all variants but this one, or else the first.
  void start_over(const std::string& variant = {});
  const StepPath& open_step() const { return open_; }

 signals:
  /// A card was opened, and should be scrolled into view.
  void opened(QWidget* card);

 private:
  struct Drop {
    StepPath position;
    QRect line;
  };

  void refresh();
  void add_cards(const std::vector<Step>& steps, StepPath path, QBoxLayout& layout);
  void connect_card(StepCard* card);
  /// Applies a change that returns the step to open afterwards.
  void restructure(const QString& what, const std::function<StepPath(Experiment&)>& change);

  void show_menu(const StepPath& path, QPoint screen_position);
  bool is_folded(const StepPath& path) const;
  Drop drop_at(QPoint screen_position) const;

  Draft& draft_;
  QBoxLayout* top_level_;
  QWidget* drop_line_;
  std::vector<StepCard*> cards_;  ///< From top to bottom.
  StepPath open_;
  std::set<StepPath> folded_;
};

}  // namespace copyscope
