#pragma once

#include "gui/composer/step_card.h"

namespace copyscope {

/// The composer's nested steps. At most one is open, and a new step goes after it or, if it is a block, into
/// it.
class StepList : public QWidget {
  Q_OBJECT

 public:
  explicit StepList(Draft& draft);

  void add_step(StepKind kind);
  void open(const StepPath& path);
  void close_step();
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

  Drop drop_at(QPoint screen_position) const;

  Draft& draft_;
  QBoxLayout* top_level_;
  QLabel* problem_;
  QWidget* drop_line_;
  std::vector<StepCard*> cards_;  ///< From top to bottom.
  StepPath open_;
};

}  // namespace copyscope
