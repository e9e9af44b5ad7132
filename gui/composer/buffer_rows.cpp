#include <QBoxLayout>
#include <QToolButton>

#include "engine/experiment/format/edits.h"
#include "gui/composer/field_form.h"
#include "gui/composer/named_rows.h"
#include "gui/theme/widgets.h"

namespace copyscope {

BufferRows::BufferRows(Draft& draft) : NamedRows(draft, Spot::Part::Buffer, "buffer") {
  refresh();
}

NamedRows::Updater BufferRows::add_editors(std::size_t row, QBoxLayout& line, QBoxLayout& below) {
  std::vector<std::pair<const FieldSpec*, FieldEditor*>> editors;
  for (const FieldSpec& spec : buffer_fields()) {
    if (spec.rare) continue;
    const QString name = widget_name(row, qt_text(spec.name));
    auto* editor = new FieldEditor(spec, name, [this, row, name, &spec](const std::string& text) {
      draft().edit(
          "Change buffer",
          [&](Experiment& experiment) { experiment.buffers[row].fields.set(spec.name, text); }, name);
    });
    line.addWidget(editor, 1);
    editors.emplace_back(&spec, editor);
  }
  auto* rare = new FieldForm(
      draft(), buffer_fields(), widget_name(row, "more"),
      [row](Experiment& experiment) -> Fields& { return experiment.buffers[row].fields; },
      FieldForm::Shown::OnlyRare);
  QToolButton* more = rare->make_more_button(widget_name(row, "more"));
  more->setFixedWidth(17);
  line.addWidget(more);
  below.addWidget(rare);
  return [this, row, editors, rare](const ProblemsAt& problems) {
    rare->show_values(draft().experiment().buffers[row].fields, problems);
    const Experiment& experiment = draft().experiment();
    for (const auto& [spec, editor] : editors)
      editor->show_value(experiment.buffers[row].fields.text(spec->name), experiment,
                         problems.in_field(spec->name));
  };
}

std::vector<std::string> BufferRows::names() const {
  return names_of(draft().experiment().buffers);
}

void BufferRows::add(Experiment& experiment) const {
  add_buffer(experiment);
}

void BufferRows::remove(Experiment& experiment, std::size_t row) const {
  experiment.buffers.erase(experiment.buffers.begin() + static_cast<std::ptrdiff_t>(row));
}

void BufferRows::rename(Experiment& experiment, std::size_t row, const std::string& name) const {
  rename_buffer(experiment, row, name);
}

}  // namespace copyscope
