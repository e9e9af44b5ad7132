#include "gui/composer/field_form.h"

#include <QFormLayout>
#include <QToolButton>

#include "gui/theme/widgets.h"

namespace copyscope {

FieldForm::FieldForm(Draft& draft, const std::vector<FieldSpec>& specs, const QString& name,
                     const Locate& locate, Shown shown)
    : draft_(draft), form_(new QFormLayout(this)) {
  form_->setContentsMargins({});
  form_->setVerticalSpacing(4);
  form_->setHorizontalSpacing(8);
  form_->setRowWrapPolicy(QFormLayout::WrapLongRows);
  for (const FieldSpec& spec : specs) {
    if (shown == Shown::OnlyRare && !spec.rare) continue;
    const QString field = name + '-' + qt_text(spec.name);
    auto* editor = new FieldEditor(spec, field, [&draft, &spec, field, locate](const std::string& text) {
      draft.edit(
          "Change " + qt_text(spec.name),
          [&](Experiment& experiment) { locate(experiment).set(spec.name, text); }, field);
    });
    form_->addRow(make_label(qt_text(spec.name), "muted", 12), editor);
    lines_.push_back({&spec, editor, !spec.rare});
  }
}

QToolButton* FieldForm::make_more_button(const QString& name) {
  QToolButton* button = make_glyph_button("…", name, "More fields");
  button->setCheckable(true);
  connect(button, &QToolButton::toggled, this, [this](bool more) {
    more_ = more;
    show_needed_lines();
  });
  return button;
}

void FieldForm::show_values(const Fields& fields, const ProblemsAt& problems) {
  for (Line& line : lines_) {
    const std::string& name = line.spec->name;
    line.editor->show_value(fields.text(name), draft_.experiment(), problems.in_field(name));
    // A field must not vanish while it is being emptied.
    line.needed = !line.spec->rare || fields.find(name) != nullptr || problems.in_field(name) ||
                  line.editor->hasFocus();
    line.offered = line.spec->applies == nullptr || line.spec->applies(fields);
  }
  show_needed_lines();
}

void FieldForm::show_needed_lines() {
  bool any = false;
  for (const Line& line : lines_) {
    const bool shown = line.needed || (more_ && line.offered);
    form_->setRowVisible(line.editor, shown);
    any = any || shown;
  }
  setVisible(any);
}

}  // namespace copyscope
