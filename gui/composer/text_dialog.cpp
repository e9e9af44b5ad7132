#include "gui/composer/text_dialog.h"

#include <QBoxLayout>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTextBlock>

#include "engine/experiment/format/yaml.h"
#include "gui/theme/message_box.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {

TextDialog::TextDialog(Draft& draft, const QString& yaml, QWidget* parent)
    : QDialog(parent),
      text_(new QPlainTextEdit),
      status_(make_paragraph()),
      apply_(make_button("Apply", "apply-text", "primary")) {
  setWindowTitle("Edit as text");
  setAttribute(Qt::WA_DeleteOnClose);
  resize(680, 540);
  text_->setFont(code_font(14));
  text_->setLineWrapMode(QPlainTextEdit::NoWrap);
  text_->setTabChangesFocus(true);
  text_->setPlainText(yaml);
  status_->setObjectName("text-status");
  QPushButton* cancel = make_button("Cancel", "cancel-text");
  QBoxLayout* buttons = make_row(nullptr, 8);
  buttons->addStretch();
  buttons->addWidget(cancel);
  buttons->addWidget(apply_);
  QBoxLayout* column = make_column(this, 10, {14, 14, 14, 14});
  column->addWidget(text_, 1);
  column->addWidget(status_);
  column->addLayout(buttons);

  connect(text_, &QPlainTextEdit::textChanged, this, &TextDialog::check_text);
  connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
  connect(apply_, &QPushButton::clicked, this, [this, &draft] {
    draft.edit("Edit as text", [this](Experiment& experiment) { experiment = read_; });
    accept();
  });
  check_text();
}

void TextDialog::reject() {
  if (!text_->document()->isModified()) {
    QDialog::reject();
    return;
  }
  const QMessageBox* question = open_message(this, "Edit as text", "Discard what you typed?",
                                             QMessageBox::Discard | QMessageBox::Cancel);
  connect(question, &QDialog::finished, this, [this](int answer) {
    if (answer == QMessageBox::Discard) done(Rejected);
  });
}

void TextDialog::check_text() {
  std::vector<Problem> problems;
  std::size_t runs = 0;
  try {
    const CheckedExperiment checked =
        check_experiment(read_experiment(text_->toPlainText().toStdString(), ""));
    std::tie(read_, problems, runs) = std::tuple(checked.experiment, checked.problems, checked.runs.size());
    // A wrong value can be mended in the composer too; a wrong structure cannot be shown there.
    apply_->setEnabled(true);
  } catch (const ExperimentError& error) {
    problems = error.problems();
    apply_->setEnabled(false);
  }

  constexpr std::size_t most_shown = 4;
  problems.resize(std::min(problems.size(), most_shown));
  QStringList messages;
  QList<QTextEdit::ExtraSelection> marks;
  for (const auto& [spot, message] : problems) {
    messages.append((spot.line.number > 0 ? QString("Line %1: ").arg(spot.line.number) : QString()) +
                    qt_text(message));
    const QTextBlock line = text_->document()->findBlockByNumber(spot.line.number - 1);
    if (!line.isValid()) continue;
    QTextEdit::ExtraSelection& mark = marks.emplace_back();
    mark.cursor = QTextCursor(line);
    mark.format.setBackground(theme().tint(theme().bad));
    mark.format.setProperty(QTextFormat::FullWidthSelection, true);
  }
  text_->setExtraSelections(marks);
  status_->setText(problems.empty()
                       ? qt_text("No errors: " + counted(static_cast<std::int64_t>(runs), "run") + ".")
                       : messages.join('\n'));
  set_look(status_, "role", problems.empty() ? "good" : "bad");
}

}  // namespace copyscope
