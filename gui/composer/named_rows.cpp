#include "gui/composer/named_rows.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QToolButton>
#include <QToolTip>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

NamedRows::NamedRows(Draft& draft, Spot::Part part, const QString& noun)
    : draft_(draft),
      part_(part),
      noun_(noun),
      rows_(new QWidget),
      list_(make_column(rows_, 4)),
      unfold_(make_link("", "fold-" + noun + 's')) {
  QToolButton* plus = make_glyph_button("+", "add-" + noun, "Add a " + noun);
  QBoxLayout* heading = make_row(nullptr, 0);
  heading->addWidget(make_section_title(noun + 's'), 1);
  heading->addWidget(unfold_);
  heading->addSpacing(6);
  heading->addWidget(plus);
  QBoxLayout* column = make_column(this, 2);
  column->addLayout(heading);
  column->addWidget(rows_);
  connect(unfold_, &QPushButton::clicked, this, [this] { set_folded(!folded_); });
  connect(plus, &QToolButton::clicked, this, [this] {
    folded_ = false;
    draft_.edit("Add " + noun_, [this](Experiment& experiment) { add(experiment); });
    lines_.back().name->setFocus();
    lines_.back().name->selectAll();
  });
  connect(&draft, &Draft::changed, this, &NamedRows::refresh);
}

void NamedRows::set_folded(bool folded) {
  folded_ = folded;
  refresh();
}

QString NamedRows::widget_name(std::size_t row, const QString& part) const {
  return QString("%1-%2-%3").arg(noun_).arg(row).arg(part);
}

NamedRows::Line NamedRows::make_line(std::size_t row) {
  auto* widget = new QWidget;
  list_->addWidget(widget);
  Line line{new Entry, make_problem_mark(), {}};
  line.name->setObjectName(widget_name(row, "name"));
  line.name->setAccessibleName("The " + noun_ + "'s name");
  line.name->setProperty("role", "bare");
  QBoxLayout* column = make_column(widget, 2);
  QBoxLayout* across = make_row(nullptr, 2);
  column->addLayout(across);

  across->addWidget(line.name);
  across->addWidget(line.problem);
  line.update = add_editors(row, *across, *column);
  QToolButton* cross = make_glyph_button("×", widget_name(row, "remove"), "Remove this " + noun_);
  across->addWidget(cross);
  cross->setFixedWidth(17);
  widget->show();
  connect(cross, &QToolButton::clicked, this, [this, row] {
    draft_.edit("Remove " + noun_, [&](Experiment& experiment) { remove(experiment, row); });
  });
  // Not at each keystroke: on the way to a new name lie names that are taken.
  connect(line.name, &QLineEdit::editingFinished, this, [this, row] { commit_name(row); });
  return line;
}

void NamedRows::commit_name(std::size_t row) {
  const std::string name = lines_[row].name->text().trimmed().toStdString();
  if (name == names()[row]) return;
  try {
    draft_.edit("Rename " + noun_, [&](Experiment& experiment) { rename(experiment, row, name); });
  } catch (const Error& error) {
    show_text(*lines_[row].name, names()[row]);
    lines_[row].problem->setAccessibleDescription(error.what());
    lines_[row].problem->setToolTip(plain_tooltip(error.what()));
    lines_[row].problem->show();
    QToolTip::showText(lines_[row].name->mapToGlobal(QPoint(0, 12)), plain_tooltip(error.what()));
  }
}

void NamedRows::refresh() {
  const std::vector<std::string> wanted = names();
  if (lines_.size() != wanted.size()) {
    clear_layout(list_);
    lines_.clear();
    for (std::size_t row = 0; row < wanted.size(); ++row) lines_.push_back(make_line(row));
  }
  const std::vector<Problem>& errors = draft_.checked().problems;
  folded_ = folded_ &&
            std::ranges::none_of(errors, [this](const Problem& each) { return each.spot.part == part_; });
  rows_->setVisible(!folded_);
  unfold_->setText(folded_ ? QString("Show %1").arg(wanted.size()) : "Hide");
  unfold_->setVisible(folded_ || wanted.size() > 2);
  constexpr int narrowest_name = 44;
  constexpr int widest_name = 84;
  int name_width = narrowest_name;
  for (const std::string& name : wanted)
    name_width = std::max(name_width, fontMetrics().horizontalAdvance(qt_text(name)) + 12);
  for (std::size_t row = 0; row < wanted.size(); ++row) {
    lines_[row].name->setFixedWidth(std::min(name_width, widest_name));
    const ProblemsAt problems(draft_.checked(), part_, {static_cast<int>(row)});
    show_text(*lines_[row].name, wanted[row]);
    lines_[row].name->setToolTip(plain_tooltip(qt_text(wanted[row]) + "\nClick to rename it everywhere."));
    lines_[row].update(problems);
    problems.show_in(*lines_[row].problem);
  }
}

}  // namespace copyscope
