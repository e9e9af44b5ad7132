#include "gui/timeline/subject_controls.h"

#include <QPushButton>

#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"
#include "gui/timeline/navigation.h"

namespace copyscope {
namespace {

/// It does nothing while another run is on show, as a subject lasts only as long as its run is.
class SubjectChange : public QUndoCommand {
 public:
  SubjectChange(Selection& selection, const QString& what, Subject after)
      : QUndoCommand(what),
        selection_(selection),
        trace_(selection.run()->trace),
        before_(selection.subject()),
        after_(std::move(after)) {}

  void undo() override { apply(before_); }
  void redo() override { apply(after_); }

 private:
  void apply(const Subject& subject) {
    if (selection_.run() != nullptr && selection_.run()->trace == trace_.lock()) selection_.limit_to(subject);
  }

  Selection& selection_;
  std::weak_ptr<const PackedTrace> trace_;
  Subject before_;
  Subject after_;
};

QWidget* make_subject_button(QAction* action, const QString& text) {
  QPushButton* button = make_button(text, action->objectName() + "-button", "small");
  button->setFont(ui_font(12));
  button->setFocusPolicy(Qt::NoFocus);
  button->setToolTip(action->text() + " (" + action->shortcut().toString() + ")");
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setVisible);
  return button;
}

}  // namespace

QList<QWidget*> add_subject_controls(QWidget& owner, Document& document, Selection& selection) {
  add_separator(owner);
  QAction* narrow = add_key(owner, "Analyse the Measured Range", "analyse-range", {Qt::Key_Z}, [&] {
    const Interval time{std::max<Nanoseconds>(0, selection.range()->start), selection.range()->end};
    document.draft().history().push(new SubjectChange(selection, "Analyse a range", {.stretch = time}));
    selection.measure(std::nullopt);
  });
  QAction* widen = add_key(owner, "Analyse the Whole Run", "analyse-whole", {Qt::SHIFT | Qt::Key_Z}, [&] {
    document.draft().history().push(new SubjectChange(selection, "Analyse the whole run", {}));
  });
  const QList<QWidget*> buttons{make_subject_button(narrow, "Analyse this range"),
                                make_subject_button(widen, "Analyse whole run")};
  const auto enable = [&selection, narrow, widen] {
    narrow->setEnabled(selection.range() && selection.range()->end > 0);
    widen->setEnabled(!selection.subject().is_whole());
  };
  for (const auto changed : {&Selection::range_changed, &Selection::run_changed})
    QObject::connect(&selection, changed, &owner, enable);
  QObject::connect(&selection, &Selection::limit_refused, &document.draft(), &Draft::refused);
  enable();
  return buttons;
}

}  // namespace copyscope
