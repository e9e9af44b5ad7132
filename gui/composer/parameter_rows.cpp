#include <QBoxLayout>

#include "engine/experiment/format/edits.h"
#include "engine/experiment/format/typed_values.h"
#include "gui/composer/named_rows.h"
#include "gui/composer/whole_text.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

Parameter with_typed(Parameter parameter, const QString& text) {
  try {
    set_typed_values(parameter, text.toStdString());
  } catch (const Error&) {
    // Kept as one value, which the check then explains in place.
    parameter.values = {text.trimmed().toStdString()};
    parameter.range.reset();
  }
  return parameter;
}

}  // namespace

ParameterRows::ParameterRows(Draft& draft) : NamedRows(draft, Spot::Part::Parameter, "parameter") {
  refresh();
}

NamedRows::Updater ParameterRows::add_editors(std::size_t row, QBoxLayout& line, QBoxLayout& below) {
  auto* entry = new Entry;
  entry->setMaxLength(std::numeric_limits<short>::max());
  entry->setObjectName(widget_name(row, "values"));
  entry->setAccessibleName("The parameter's values");
  entry->setToolTip(
      plain_tooltip("One value: 4 MiB\nA list to sweep: 1, 2, 4\nA range to sweep: 64 KiB .. 256 MiB, "
                    "x4\nUse it below as $name."));
  line.addWidget(entry, 1);
  below.addWidget(new WholeText(*entry));
  connect(entry, &QLineEdit::textEdited, this, [this, row, entry](const QString& text) {
    draft().edit(
        "Change parameter",
        [&](Experiment& experiment) {
          experiment.parameters[row] = with_typed(experiment.parameters[row], text);
        },
        entry->objectName());
  });
  return [this, row, entry](const ProblemsAt& problems) {
    const Parameter& parameter = draft().experiment().parameters[row];
    if (with_typed(parameter, entry->text()) != parameter) show_text(*entry, typed_values(parameter));
    set_look(entry, "mistaken", problems.any());
  };
}

std::vector<std::string> ParameterRows::names() const {
  return names_of(draft().experiment().parameters);
}

void ParameterRows::add(Experiment& experiment) const {
  add_parameter(experiment);
}

void ParameterRows::remove(Experiment& experiment, std::size_t row) const {
  experiment.parameters.erase(experiment.parameters.begin() + static_cast<std::ptrdiff_t>(row));
}

void ParameterRows::rename(Experiment& experiment, std::size_t row, const std::string& name) const {
  rename_parameter(experiment, row, name);
}

}  // namespace copyscope
