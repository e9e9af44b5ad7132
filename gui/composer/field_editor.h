#pragma once

#include <QWidget>
#include <functional>

#include "engine/experiment/format/check.h"
#include "engine/experiment/format/schema.h"

class QBoxLayout;
class QComboBox;
class QLabel;
class QLineEdit;

namespace copyscope {

/// The editor for one field of the schema: free text, with a list of what would fit, parameters included.
class FieldEditor : public QWidget {
 public:
  /// `on_edit` gets the text after every keystroke or choice. A formula that is too long for the field is
  /// spelt out in `below`, or else under the field.
  FieldEditor(const FieldSpec& spec, const QString& name, std::function<void(const std::string&)> on_edit,
              QBoxLayout* below = nullptr);

  /// Shows the model's value without disturbing someone who is typing it.
  void show_value(const std::string& text, const Experiment& experiment, bool mistaken);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  const FieldSpec& spec_;
  QComboBox* list_;
  QStringList offered_;
};

/// Sets a field's text unless it already says that, apart from spaces that were just typed.
void show_text(QLineEdit& entry, const std::string& text);

/// The mistakes, or else the warnings, that are at one part of an experiment.
class ProblemsAt {
 public:
  ProblemsAt(const CheckedExperiment& checked, Spot::Part part, const StepPath& path);

  bool any() const { return !found_.empty() && !only_warnings_; }
  bool in_field(std::string_view field) const;
  /// Shows the mark, with their messages as its tooltip, or hides it.
  void show_in(QLabel& mark) const;

 private:
  std::vector<const Problem*> found_;
  bool only_warnings_;
};

/// For ProblemsAt::show_in. It keeps its room while it is hidden, so that no field moves when it appears.
QLabel* make_problem_mark();

}  // namespace copyscope
