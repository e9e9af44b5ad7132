#include "gui/app/run_bar.h"

#include <QBoxLayout>
#include <QProgressBar>
#include <QPushButton>

#include "engine/model/profile.h"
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

}  // namespace

RunBar::RunBar(RunControl& control, const QList<QAction*>& actions, QMenu* export_menu)
    : progress_(new QProgressBar),
      activity_(new ElidedLabel("muted")),
      device_note_(make_label("Device", "muted")),
      devices_(new Dropdown("device")) {
  setMovable(false);
  toggleViewAction()->setVisible(false);
  QPushButton* run_button = button_for(actions.front(), "primary");
  run_button->setFont(ui_font(13, true));
  QPushButton* export_button = make_button("Export…", "export-button");
  export_button->setMenu(export_menu);
  progress_->setObjectName("progress");
  progress_->setTextVisible(false);
  progress_->setFixedWidth(160);
  devices_->setAccessibleName("Device");
  devices_->setMinimumWidth(200);
  devices_->setMaximumWidth(330);
  devices_->addItem("Looking for a GPU…", "auto");

  auto* content = new QWidget;
  QBoxLayout* row = make_row(content, 8);
  row->addWidget(run_button);
  for (QAction* action : actions.mid(1)) row->addWidget(button_for(action, ""));
  row->addWidget(export_button);
  row->addSpacing(12);
  row->addWidget(progress_);
  row->addWidget(activity_, 1);
  row->addWidget(device_note_);
  row->addWidget(devices_);
  activity_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  content->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  addWidget(content);
  progress_->hide();

  connect(devices_, &QComboBox::activated, this,
          [this, &control] { control.choose_device(devices_->currentData().toString()); });
  connect(&control, &RunControl::gpus_found, this, [this, &control](const Hello& hello) {
    list_devices(hello);
    control.choose_device(control.device() == "auto" ? devices_->currentData().toString() : control.device());
  });

  connect(&control, &RunControl::device_changed, this, [this, &control] {
    if (devices_->findData(control.device()) < 0)
      devices_->addItem("Simulated " + qt_text(control.profile().device.name), control.device());
    devices_->setCurrentIndex(devices_->findData(control.device()));
    devices_->setToolTip(plain_tooltip(devices_->currentText()));
  });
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

void RunBar::list_devices(const Hello& hello) {
  devices_->clear();
  for (const DeviceInfo& gpu : hello.devices)
    devices_->addItem(QString("%1 · %2").arg(gpu.id).arg(qt_text(gpu.name)), QString::number(gpu.id));
  for (const std::string& name : bundled_profile_names())
    devices_->addItem("Simulated " + qt_text(name).toUpper(), "sim:" + qt_text(name));
  if (!hello.devices.empty()) return;
  devices_->setCurrentIndex(devices_->findData(QString("sim:") + default_profile));
  device_note_->setText("No GPU found");
  const QString why = plain_tooltip("No GPU can be used: " + qt_text(hello.no_gpu_reason) +
                                    ". Runs are simulated from a measured profile.");
  device_note_->setToolTip(why);
}

}  // namespace copyscope
