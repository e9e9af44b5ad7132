#pragma once

#include "gui/composer/field_editor.h"
#include "gui/state/draft.h"

class QFormLayout;
class QToolButton;

namespace copyscope {

/// A labelled editor for each field of a step, a buffer or the environment. A rare field is hidden until it
/// has a value or a mistake, or the user asks for more.
class FieldForm : public QWidget {
 public:
  enum class Shown { All, OnlyRare };
  using Locate = std::function<Fields&(Experiment&)>;

  /// Each editor is named `name`-FIELD.
  FieldForm(Draft& draft, const std::vector<FieldSpec>& specs, const QString& name, const Locate& locate,
            Shown shown = Shown::All);

  QToolButton* make_more_button(const QString& name);
  void show_values(const Fields& fields, const ProblemsAt& problems);

 private:
  struct Line {
    const FieldSpec* spec = nullptr;
    FieldEditor* editor = nullptr;
    bool needed = false;
    bool offered = true;  ///< When the user asks for more.
  };

  void show_needed_lines();

  Draft& draft_;
  QFormLayout* form_;
  std::vector<Line> lines_;
  bool more_ = false;
};

}  // namespace copyscope
