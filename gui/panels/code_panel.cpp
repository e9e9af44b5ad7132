#include "gui/panels/code_panel.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QTextBlock>

#include "engine/experiment/code/cuda_code.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {

CodePanel::CodePanel(Document& document, const Selection& selection)
    : draft_(document.draft()),
      selection_(selection),
      hint_(make_label("", "muted")),
      text_(new QPlainTextEdit) {
  text_->setObjectName("code");
  text_->setAccessibleName("The experiment as CUDA code");
  text_->setFont(code_font(13));
  text_->setLineWrapMode(QPlainTextEdit::NoWrap);
  text_->setReadOnly(true);
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  hint_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  QPushButton* copy = make_button("Copy", "copy-code", "small");
  auto* top = new QHBoxLayout;
  top->addWidget(hint_, 1);
  top->addWidget(copy);
  QBoxLayout* column = make_column(this, 4, {20, 6, 20, 8});
  column->addLayout(top);
  column->addWidget(text_, 1);
  setFocusProxy(text_);

  connect(copy, &QPushButton::clicked, this,
          [this] { QApplication::clipboard()->setText(qt_text(code_.text())); });
  connect(&draft_, &Draft::changed, this, &CodePanel::refresh);
  connect(&selection, &Selection::run_changed, this, &CodePanel::refresh);
  connect(text_, &QPlainTextEdit::cursorPositionChanged, this, [this] {
    const auto line = static_cast<std::size_t>(text_->textCursor().blockNumber());
    if (line >= code_.lines.size() || code_.lines[line].step.empty() || code_.lines[line].step == step_)
      return;
    step_ = code_.lines[line].step;
    highlight();
    emit step_chosen(step_);
    text_->setFocus();
  });
}

void CodePanel::showEvent(QShowEvent* /*event*/) {
  refresh();
}

void CodePanel::refresh() {
  if (!isVisible()) return;
  const CheckedExperiment& checked = draft_.checked();
  const std::size_t run = run_named(checked, selection_.run() != nullptr ? selection_.run()->name : "");
  code_ = checked.runs.empty() ? Listing() : cuda_code(checked, run);
  hint_->setText(checked.runs.empty() ? "The code appears once the experiment has no errors."
                                      : "The run “" + qt_text(checked.run_name(run)) +
                                            "” as a whole program. Click a line to open its step.");
  const QSignalBlocker quiet(text_);
  text_->setPlainText(qt_text(code_.text()));
  const auto steps = std::ranges::find(code_.lines, "void steps() {", &CodeLine::text);
  text_->verticalScrollBar()->setValue(static_cast<int>(steps - code_.lines.begin()));
  highlight();
}

void CodePanel::show_step(const StepPath& step) {
  if (std::exchange(step_, step) == step) return;
  highlight();
  if (const auto marked = text_->extraSelections(); !marked.isEmpty())
    text_->verticalScrollBar()->setValue(marked.front().cursor.blockNumber() - 2);
}

void CodePanel::highlight() {
  QList<QTextEdit::ExtraSelection> marked;
  const QColor tint = with_alpha(theme().accent, 40);
  for (int line = 0; !step_.empty() && line < std::ssize(code_.lines); ++line) {
    if (std::ranges::mismatch(step_, code_.lines[line].step).in1 != step_.end()) continue;
    marked.append({QTextCursor(text_->document()->findBlockByNumber(line)), {}});
    marked.back().format.setBackground(tint);
    marked.back().format.setProperty(QTextFormat::FullWidthSelection, true);
  }
  text_->setExtraSelections(marked);
}

}  // namespace copyscope
