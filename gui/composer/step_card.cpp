#include "gui/composer/step_card.h"

#include <QApplication>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QPainter>
#include <QPainterPath>
#include <QPushButton>
#include <QToolButton>
#include <algorithm>

#include "engine/experiment/format/describe.h"
#include "engine/experiment/format/edits.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

/// The colour that the step's work has on the timeline.
LaneKind step_ink(const Step& step, const Experiment& experiment) {
  if (step.kind == StepKind::Kernel) return LaneKind::Kernel;
  if (step.kind == StepKind::Memset) return LaneKind::Memset;
  if (step.kind == StepKind::Host) return LaneKind::HostWork;
  if (step.kind != StepKind::Copy) return LaneKind::Call;
  const auto on_device = [&](const char* field) {
    return std::ranges::any_of(experiment.buffers, [&](const Buffer& buffer) {
      return same_name(buffer.name, step.fields.text(field)) &&
             (same_name(buffer.fields.text("memory"), "device") ||
              same_name(buffer.fields.text("memory"), "pool"));
    });
  };
  if (on_device("from") == on_device("to")) return LaneKind::LocalCopy;
  return on_device("to") ? LaneKind::Upload : LaneKind::Download;
}

QString card_name(const StepPath& path) {
  QString name = "step";
  for (const int index : path) name += QString("-%1").arg(index);
  return name;
}

}  // namespace

StepCard::StepCard(Draft& draft, StepPath path, bool open, bool folded)
    : draft_(draft),
      path_(std::move(path)),
      kind_(find_step(draft.experiment(), path_)->kind),
      open_(open),
      folded_(folded),
      title_(make_paragraph()),
      problem_(make_problem_mark()) {
  setObjectName(card_name(path_));
  setFocusPolicy(Qt::StrongFocus);
  const bool block = spec_of(kind_).is_block;
  QBoxLayout* column = make_column(this, 5, {block ? 7 : 12, 5, 4, block || open ? 6 : 5});
  title_->setCursor(Qt::PointingHandCursor);
  title_->setToolTip("Click to edit, drag to move, right-click for more");
  QBoxLayout* heading = make_row(nullptr, 2);
  heading->addWidget(title_, 1);
  heading->addWidget(problem_, 0, Qt::AlignTop);
  if (block) {
    QToolButton* fold = make_glyph_button(folded ? "▸" : "▾", objectName() + "-fold",
                                          folded ? "Show its steps" : "Hide its steps");
    fold->setFixedSize(17, 17);
    connect(fold, &QToolButton::clicked, this, &StepCard::fold_requested);
    heading->addWidget(fold, 0, Qt::AlignTop);
  }
  column->addLayout(heading);
  if (open) {
    form_ = new FieldForm(
        draft, spec_of(kind_).fields, objectName(),
        [this](Experiment& experiment) -> Fields& { return step_at(experiment, path_).fields; });
    column->addWidget(form_);
    column->addLayout(make_buttons());
  }
  if (!block || folded) return;
  inner_ = make_column(nullptr, 4, {2, 0, 0, 0});
  column->addLayout(inner_);
  if (find_step(draft.experiment(), path_)->steps.empty())
    inner_->addWidget(make_label("Add a step, or drop one here", "muted", 12));
}

QLayout* StepCard::make_buttons() {
  QBoxLayout* row = make_row(nullptr, 3);
  for (const bool down : {false, true}) {
    QToolButton* arrow = make_glyph_button(
        down ? "↓" : "↑", down ? "step-down" : "step-up",
        down ? "Move down, into or out of a block (Alt+Down)" : "Move up, into or out of a block (Alt+Up)");
    arrow->setEnabled(next_position(draft_.experiment(), path_, down).has_value());
    connect(arrow, &QToolButton::clicked, this, [this, down] { emit move_requested(down); });
    row->addWidget(arrow);
  }
  if (std::ranges::any_of(spec_of(kind_).fields, &FieldSpec::rare))
    row->addWidget(form_->make_more_button("step-more"));
  row->addStretch();
  for (const auto& [text, signal] :
       {std::pair{"Duplicate", &StepCard::duplicate_requested}, {"Remove", &StepCard::remove_requested}}) {
    QPushButton* button = make_small_button(text, "step-" + QString(text).toLower());
    connect(button, &QPushButton::clicked, this, signal);
    row->addWidget(button);
  }
  return row;
}

QRect StepCard::header() const {
  return {0, 0, width(), title_->geometry().bottom() + 6};
}

void StepCard::refresh() {
  const Experiment& experiment = draft_.experiment();
  const Step& step = *find_step(experiment, path_);
  const ProblemsAt problems(draft_.checked(), Spot::Part::Step, path_);
  title_->setText(qt_text(describe_step(step.kind, step.fields)));
  setAccessibleName(title_->text());
  if (form_ != nullptr) form_->show_values(step.fields, problems);
  problems.show_in(*problem_);
  mistaken_ = problems.any();
  ink_ = step_ink(step, experiment);
  update();
}

void StepCard::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  QPainterPath outline;
  outline.addRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
  const bool block = spec_of(kind_).is_block;
  const QColor ground = block ? theme().paper : theme().chrome;
  painter.fillPath(outline, dragging_ ? theme().accent_tint : ground);
  if (!block) {
    painter.setClipRect(0, 0, 5, height());
    painter.fillPath(outline, theme().ink(ink_));
    painter.setClipping(false);
  }
  if (mistaken_) {
    painter.strokePath(outline, theme().bad);
  } else if (open_ || hasFocus()) {
    painter.strokePath(outline, theme().accent);
  } else if (block) {
    painter.strokePath(outline, theme().line);
  }
}

void StepCard::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton && header().contains(event->pos())) pressed_at_ = event->pos();
}

void StepCard::mouseMoveEvent(QMouseEvent* event) {
  if (!pressed_at_) return;
  dragging_ =
      dragging_ || (event->pos() - *pressed_at_).manhattanLength() >= QApplication::startDragDistance();
  if (dragging_) emit dragged(mapToGlobal(event->pos()));
}

void StepCard::mouseReleaseEvent(QMouseEvent* event) {
  if (!std::exchange(pressed_at_, std::nullopt)) return;
  if (std::exchange(dragging_, false)) {
    emit dropped(mapToGlobal(event->pos()));
  } else {
    emit clicked();
  }
}

void StepCard::contextMenuEvent(QContextMenuEvent* event) {
  emit menu_requested(event->globalPos());
}

void StepCard::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (!hasFocus()) {
    // It came up from one of the fields.
    event->accept();
  } else if (event->modifiers().testFlag(Qt::AltModifier) && (key == Qt::Key_Up || key == Qt::Key_Down)) {
    emit move_requested(key == Qt::Key_Down);
  } else if (key == Qt::Key_Return || key == Qt::Key_Space) {
    emit clicked();
  } else if (key == Qt::Key_Delete) {
    emit remove_requested();
  } else {
    QFrame::keyPressEvent(event);
  }
}

}  // namespace copyscope
