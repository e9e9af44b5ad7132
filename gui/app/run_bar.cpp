#include "gui/app/run_bar.h"

#include <QAction>
#include <QBoxLayout>
#include <QPainter>
#include <QProgressBar>
#include <QPushButton>

#include "gui/app/device_list.h"
#include "gui/theme/theme.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

QPushButton* button_for(QAction* action, const char* role) {
  QPushButton* button = make_button(action->iconText(), action->objectName() + "-button", role);
  button->setMinimumWidth(72);
  button->setToolTip(action->iconText() + " (" + action->shortcut().toString() + ")" +
                     (action->statusTip().isEmpty() ? "" : ". " + action->statusTip()));
  button->setEnabled(action->isEnabled());
  button->setCheckable(action->isCheckable());
  QObject::connect(action, &QAction::toggled, button, &QPushButton::setChecked);
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
  return button;
}

/// A small window, in which the left, the lower or the right panel is filled while that is shown.
class PanelButton : public QAbstractButton {
 public:
  PanelButton(QAction* action, qsizetype side) : side_(side) {
    setObjectName(action->objectName() + "-button");
    setAccessibleName(action->text());
    setToolTip("Show or hide: " + action->text().toLower() + " (" + action->shortcut().toString() + ')');
    setFocusPolicy(Qt::TabFocus);
    setAttribute(Qt::WA_Hover);
    setFixedSize(28, 28);
    setCheckable(true);
    setChecked(action->isChecked());
    connect(action, &QAction::toggled, this, &QAbstractButton::setChecked);
    connect(this, &QAbstractButton::clicked, action, &QAction::trigger);
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    const QRectF whole(5.5, 7.5, 17, 13);
    const std::array parts{whole.adjusted(0, 0, -11, 0), whole.adjusted(0, 8, 0, 0),
                           whole.adjusted(11, 0, 0, 0)};
    const QColor colour = underMouse() || hasFocus() ? theme().accent : theme().muted;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(colour);
    painter.drawRoundedRect(whole, 2, 2);
    painter.setBrush(isChecked() ? QBrush(colour) : Qt::NoBrush);
    painter.drawRoundedRect(parts.at(side_), 1.5, 1.5);
  }

 private:
  qsizetype side_;
};

}  // namespace

RunBar::RunBar(RunControl& control, const QList<QAction*>& actions, QMenu* export_menu,
               const QList<QAction*>& panel_actions)
    : progress_(new QProgressBar), activity_(new ElidedLabel("muted")) {
  QLabel* device_note = make_label("Device", "muted");
  setMovable(false);
  toggleViewAction()->setVisible(false);
  QPushButton* run_button = button_for(actions.front(), "primary");
  run_button->setFont(ui_font(13, true));
  QPushButton* export_button = make_button("Export…", "export-button");
  export_button->setMenu(export_menu);
  progress_->setObjectName("progress");
  progress_->setTextVisible(false);
  progress_->setFixedWidth(160);
  auto* content = new QWidget;
  QBoxLayout* row = make_row(content, 8);
  row->addWidget(run_button);
  for (QAction* action : actions.mid(1)) row->addWidget(button_for(action, ""));
  row->addWidget(export_button);
  row->addSpacing(12);
  row->addWidget(progress_);
  row->addWidget(activity_, 1);
  row->addWidget(device_note);
  row->addWidget(new DeviceList(control));
  QBoxLayout* panels = make_row(nullptr, 2, {6, 0, 0, 0});
  row->addLayout(panels);
  for (qsizetype i = 0; i < panel_actions.size(); ++i)
    panels->addWidget(new PanelButton(panel_actions[i], i));
  activity_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  content->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  addWidget(content);
  progress_->hide();

  connect(&control, &RunControl::gpus_found, this, [device_note](const Hello& hello) {
    if (!hello.devices.empty()) return;
    device_note->setToolTip(plain_tooltip(
        "No GPU can be used: " + qt_text(hello.no_gpu_reason) +
        ". Runs are simulated from a measured profile, unless you add a remote GPU to this list."));
  });
  connect(&control, &RunControl::device_changed, this,
          [device_note, &control] { device_note->setText(control.has_gpu() ? "Device" : "No GPU here"); });
  connect(&control, &RunControl::progressed, this, [this](int done, int total, const QString& what) {
    progress_->setRange(0, std::max(1, total));
    progress_->setValue(done);
    progress_->show();
    activity_->setText(total == 0 ? what : QString("%1 of %2 · %3").arg(done + 1).arg(total).arg(what));
  });
  connect(&control, &RunControl::finished, this, [this](const QString& summary) {
    progress_->hide();
    activity_->setText(summary);
  });
}

}  // namespace copyscope
