#include "gui/panels/source_text.h"

#include <QMouseEvent>
#include <QPainter>
#include <QTextBlock>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

constexpr int width_of_costs = 74;
constexpr int width_of_margin = 126;

}  // namespace

SourceText::SourceText() : margin_(new QWidget(this)) {
  setObjectName("source-text");
  setAccessibleName("The source file");
  setFont(code_font(13));
  setTabStopDistance(4 * fontMetrics().horizontalAdvance(' '));
  setLineWrapMode(QPlainTextEdit::NoWrap);
  setReadOnly(true);
  setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  setViewportMargins(width_of_margin, 0, 0, 0);
  margin_->installEventFilter(this);
  margin_->setToolTip("Time lost in this line's calls, and its number");
  connect(this, &QPlainTextEdit::updateRequest, margin_, qOverload<>(&QWidget::update));
  connect(this, &QPlainTextEdit::cursorPositionChanged, this, &SourceText::mark_lines);
}

void SourceText::show_file(const QString& text, std::map<int, LineCost> costs) {
  costs_ = std::move(costs);
  setPlainText(text);
  mark_lines();
}

void SourceText::go_to_line(int line) {
  if (line == current_line() || line > blockCount()) return;
  setTextCursor(QTextCursor(document()->findBlockByNumber(line - 1)));
  centerCursor();
  mark_lines();
}

void SourceText::mark_lines() {
  constexpr int palest = 5;
  constexpr int range_of_tints = 18;
  Nanoseconds most = 0;
  for (const auto& [line, cost] : costs_) most = std::max(most, cost.lost);
  QList<QTextEdit::ExtraSelection> marks;
  for (const auto& [line, cost] : costs_) {
    if (line > blockCount()) continue;
    QTextEdit::ExtraSelection& mark = marks.emplace_back();
    mark.cursor = QTextCursor(document()->findBlockByNumber(line - 1));
    mark.format.setProperty(QTextFormat::FullWidthSelection, true);
    mark.format.setBackground(line == current_line()
                                  ? theme().accent_tint
                                  : theme().tint(theme().ink(LaneKind::Download),
                                                 palest + qRound(range_of_tints * ratio(cost.lost, most))));
  }
  setExtraSelections(marks);
}

void SourceText::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  margin_->setGeometry(viewport()->x() - width_of_margin, viewport()->y(), width_of_margin,
                       viewport()->height());
}

bool SourceText::eventFilter(QObject* watched, QEvent* event) {
  if (watched != margin_) return QPlainTextEdit::eventFilter(watched, event);
  if (event->type() == QEvent::Paint) paint_margin();
  if (event->type() == QEvent::StyleChange) mark_lines();
  if (event->type() == QEvent::MouseButtonPress)
    setTextCursor(cursorForPosition({0, static_cast<QMouseEvent*>(event)->pos().y()}));
  return false;
}

void SourceText::paint_margin() {
  QPainter painter(margin_);
  for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
    const QRectF line = blockBoundingGeometry(block).translated(contentOffset());
    if (line.top() > margin_->height()) break;
    const int height = fontMetrics().height();
    painter.setFont(font());
    painter.setPen(theme().muted);
    painter.drawText(QRectF(0, line.top(), width_of_margin - 8, height), Qt::AlignRight | Qt::AlignVCenter,
                     QString::number(block.blockNumber() + 1));
    const auto cost = costs_.find(block.blockNumber() + 1);
    if (cost == costs_.end()) continue;
    painter.setFont(ui_font(12, true));
    painter.setPen(theme().caution);
    painter.drawText(QRectF(0, line.top(), width_of_costs, height), Qt::AlignRight | Qt::AlignVCenter,
                     duration_text(cost->second.lost));
  }
}

}  // namespace copyscope
