#include "gui/composer/field_editor.h"

#include <QAbstractItemView>
#include <QBoxLayout>
#include <QMouseEvent>
#include <algorithm>

#include "gui/composer/whole_text.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// Whether a parameter's first value would do for the field.
bool parameter_suits(const Parameter& parameter, const FieldSpec& spec, const QStringList& words) {
  if (!parameter.range && parameter.values.empty()) return false;
  const std::string& first = parameter.range ? parameter.range->to : parameter.values.front();
  if (first.find('$') != std::string::npos) return true;
  if (spec.type == FieldType::Choice || spec.type == FieldType::Buffer)
    return words.contains(qt_text(first), Qt::CaseInsensitive);
  if (spec.type >= FieldType::Text) return true;
  try {
    const Dimension dimension = parse_quantity(first).dimension;
    if (spec.type == FieldType::Size) return dimension == Dimension::Size;
    return dimension == (spec.type == FieldType::Duration ? Dimension::Duration : Dimension::Count);
  } catch (const Error&) {
    return false;
  }
}

QStringList offers_for(const FieldSpec& spec, const Experiment& experiment) {
  QStringList words;
  for (const std::string& word : spec.type == FieldType::Buffer ? names_of(experiment.buffers) : spec.choices)
    words.append(qt_text(word));
  QStringList offers = words;
  for (const Parameter& parameter : experiment.parameters) {
    if (parameter_suits(parameter, spec, words)) offers.append('$' + qt_text(parameter.name));
  }
  for (const std::string& example : spec.examples) offers.append(qt_text(example));
  if (spec.type == FieldType::Size && spec.examples.empty())
    offers.append({"64 KiB", "1 MiB", "16 MiB", "256 MiB"});
  if (spec.type == FieldType::Duration) offers.append({"10 µs", "100 µs", "1 ms"});
  if (spec.type == FieldType::Count) {
    for (const int count : {0, 1, 2, 4, 10, 100, 1000}) {
      if (count >= spec.least && count <= spec.most) offers.append(QString::number(count));
    }
  }
  return offers;
}

}  // namespace

FieldEditor::FieldEditor(const FieldSpec& spec, const QString& name,
                         std::function<void(const std::string&)> on_edit, QBoxLayout* below)
    : spec_(spec), list_(new Dropdown(name)) {
  list_->setLineEdit(new Entry);
  list_->setCompleter(nullptr);
  list_->setInsertPolicy(QComboBox::NoInsert);
  list_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  list_->setMinimumWidth(48);
  list_->setAccessibleName(qt_text(spec.name));
  list_->lineEdit()->setPlaceholderText(qt_text(spec.absent));
  list_->view()->setMinimumWidth(130);
  QBoxLayout* column = make_column(this, 2);
  column->addWidget(list_);
  setFocusProxy(list_);
  if (spec.type == FieldType::Choice || spec.type == FieldType::Buffer) {
    list_->lineEdit()->setCursor(Qt::ArrowCursor);
    list_->lineEdit()->installEventFilter(this);
  } else {
    (below != nullptr ? below : column)->addWidget(new WholeText(*list_->lineEdit()));
  }
  const auto report = [on_edit = std::move(on_edit)](const QString& text) {
    on_edit(text.trimmed().toStdString());
  };
  connect(list_->lineEdit(), &QLineEdit::textEdited, this, report);
  connect(list_, &QComboBox::textActivated, this, report);
}

/// Where the value is one of a few words, a click on it opens their list. It can still be typed.
bool FieldEditor::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() != QEvent::MouseButtonPress ||
      static_cast<QMouseEvent*>(event)->button() != Qt::LeftButton)
    return false;
  list_->setFocus();
  list_->lineEdit()->selectAll();
  list_->showPopup();
  return true;
}

void FieldEditor::show_value(const std::string& text, const Experiment& experiment, bool mistaken) {
  if (QStringList offers = offers_for(spec_, experiment); offers != offered_) {
    const QSignalBlocker quiet(list_);
    list_->clear();
    list_->addItems(offers);
    list_->setCurrentIndex(-1);
    offered_ = std::move(offers);
  }
  show_text(*list_->lineEdit(), text);
  list_->setToolTip(plain_tooltip(qt_text((text.empty() ? "" : text + '\n') + spec_.help)));
  set_look(list_, "mistaken", mistaken);
}

void show_text(QLineEdit& entry, const std::string& text) {
  if (entry.text().trimmed() == qt_text(text)) return;
  entry.setText(qt_text(text));
  if (!entry.hasFocus()) entry.setCursorPosition(0);
}

ProblemsAt::ProblemsAt(const CheckedExperiment& checked, Spot::Part part, const StepPath& path)
    : only_warnings_(checked.problems.empty()) {
  for (const Problem& problem : only_warnings_ ? checked.warnings : checked.problems) {
    if (problem.spot.part == part && problem.spot.path == path) found_.push_back(&problem);
  }
}

bool ProblemsAt::in_field(std::string_view field) const {
  return std::ranges::any_of(found_, [&](const Problem* problem) { return problem->spot.field == field; });
}

void ProblemsAt::show_in(QLabel& mark) const {
  QStringList messages;
  for (const Problem* problem : found_) messages.append(qt_text(problem->message));
  mark.setAccessibleDescription(messages.join('\n'));
  mark.setToolTip(plain_tooltip(messages.join('\n')));
  mark.setVisible(!found_.empty());
  set_look(&mark, "role", only_warnings_ && !found_.empty() ? "caution" : "bad");
}

QLabel* make_problem_mark() {
  QLabel* mark = make_label("!", "bad", 14, true);
  mark->setObjectName("problem");
  mark->setAlignment(Qt::AlignCenter);
  mark->setFixedSize(7, 15);
  QSizePolicy policy = mark->sizePolicy();
  policy.setRetainSizeWhenHidden(true);
  mark->setSizePolicy(policy);
  mark->hide();
  return mark;
}

}  // namespace copyscope
