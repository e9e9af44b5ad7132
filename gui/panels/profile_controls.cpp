#include "gui/panels/profile_controls.h"

#include <QBoxLayout>
#include <QPushButton>

#include "gui/theme/widgets.h"

namespace copyscope {

QWidget* make_profile_controls(RunControl& control) {
  auto* section = new QWidget;
  QLabel* status = make_paragraph();
  QLabel* problem = make_paragraph("", "bad");
  QPushButton* calibrate = make_button("Calibrate", "calibrate-button");
  QPushButton* derive = make_button("Derive a profile", "derive");
  auto* speed = new QLineEdit;
  auto* engines = new Dropdown("derived-engines");
  status->setObjectName("profile-status");
  speed->setObjectName("derived-link");
  speed->setAccessibleName("The speed of PCIe in GB/s");
  speed->setFixedWidth(56);
  engines->setAccessibleName("Copy engines");
  engines->addItems({"1 copy engine", "2 copy engines"});
  engines->setMinimumWidth(136);
  calibrate->setToolTip("Measures the chosen GPU, in under half a minute");
  derive->setToolTip("Adds a simulated device that differs from this profile in these two things");
  problem->hide();

  QBoxLayout* row = make_row(nullptr, 6);
  row->addWidget(calibrate);
  row->addSpacing(18);
  for (QWidget* widget : std::initializer_list<QWidget*>{derive, make_label("with", "muted"), speed,
                                                         make_label("GB/s and", "muted"), engines})
    row->addWidget(widget);
  row->addStretch();
  QBoxLayout* column = make_column(section, 7);
  column->addWidget(status);
  column->addLayout(row);
  column->addWidget(problem);

  const auto refresh = [=, &control] {
    const DeviceProfile& profile = control.profile();
    status->setText(QString("The composer's forecast uses a profile of %1, measured on %2. A run's findings "
                            "use one of its own GPU.")
                        .arg(qt_text(profile.device.name), qt_text(profile.measured_on)));
    speed->setText(qt_text(format_significant(profile.upload.speed())));
    engines->setCurrentIndex(profile.device.copy_engines < 2 ? 0 : 1);
    calibrate->setEnabled(control.has_gpu() && !control.running());
  };
  QObject::connect(&control, &RunControl::device_changed, section, refresh);
  QObject::connect(&control, &RunControl::started, section, refresh);
  QObject::connect(&control, &RunControl::finished, section, refresh);
  refresh();
  QObject::connect(calibrate, &QPushButton::clicked, &control, &RunControl::calibrate);
  QObject::connect(derive, &QPushButton::clicked, section, [=, &control] {
    problem->hide();
    try {
      control.add_profile(
          derive_profile(control.profile(),
                         {parse_number(speed->text().trimmed().toStdString()), engines->currentIndex() + 1}));
    } catch (const Error& error) {
      problem->setText(error.what());
      problem->show();
    }
  });
  return section;
}

}  // namespace copyscope
