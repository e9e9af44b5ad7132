#pragma once

#include <QWidget>

#include "gui/state/document.h"

class QLabel;
class QLineEdit;
class QMenu;
class QScrollArea;

namespace copyscope {

class StepList;

/// The panel in which an experiment is put together, without typing YAML.
class Composer : public QWidget {
 public:
  Composer(Document& document, QWidget* forecast);

  StepList& steps() const { return *steps_; }
  void edit_as_text();
  void scroll_to_first_mistake();

 private:
  QLayout* make_footer();
  QMenu* make_add_menu();
  QMenu* make_pattern_menu();
  void show_summary();
  void refresh();

  Draft& draft_;
  QLineEdit* name_;
  QLabel* description_;
  StepList* steps_;
  QLabel* summary_;
  QWidget* forecast_;
  QScrollArea* scroller_ = nullptr;
};

}  // namespace copyscope
