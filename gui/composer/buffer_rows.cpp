#include <QBoxLayout>
#include <QToolButton>
#include <algorithm>

#include "engine/experiment/format/edits.h"
#include "gui/composer/field_form.h"
#include "gui/composer/named_rows.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

/// Enough for the longest of a field's choices that any buffer has, so that all rows stay alike.
int width_of_choices(const FieldSpec& spec, const Experiment& experiment, const QFontMetrics& font) {
  constexpr int frame_and_arrow = 27;
  constexpr int widest = 88;
  int width = 0;
  for (const Buffer& buffer : experiment.buffers) {
    if (const std::string word = buffer.fields.text(spec.name); std::ranges::count(spec.choices, word) > 0)
      width = std::max(width, font.horizontalAdvance(qt_text(word)));
  }
  return std::min(widest, width + frame_and_arrow);
}

}  // namespace

BufferRows::BufferRows(Draft& draft) : NamedRows(draft, Spot::Part::Buffer, "buffer") {
  refresh();
}

NamedRows::Updater BufferRows::add_editors(std::size_t row, QBoxLayout& line, QBoxLayout& below) {
  std::vector<std::pair<const FieldSpec*, FieldEditor*>> editors;
  for (const FieldSpec& spec : buffer_fields()) {
    if (spec.rare) continue;
    const QString name = widget_name(row, qt_text(spec.name));
    auto* editor = new FieldEditor(
        spec, name,
        [this, row, name, &spec](const std::string& text) {
          draft().edit(
              "Change buffer",
              [&](Experiment& experiment) { experiment.buffers[row].fields.set(spec.name, text); }, name);
        },
        &below);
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
    editors.front().second->setMinimumWidth(
        width_of_choices(*editors.front().first, experiment, fontMetrics()));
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
