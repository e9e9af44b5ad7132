#include "gui/panels/machine_panel.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QScrollArea>

#include "engine/app/use_cases/doctor.h"
#include "gui/panels/profile_controls.h"
#include "gui/theme/widgets.h"

namespace copyscope {

MachinePanel::MachinePanel(RunControl& control)
    : control_(control),
      facts_(make_column(nullptr, 5)),
      advice_(make_column(nullptr, 7)),
      again_(make_button("Check again", "check-machine")) {
  auto* content = new QWidget;
  content->setProperty("role", "paper");
  QBoxLayout* column = make_column(content, 10, {20, 10, 20, 10});
  column->addWidget(make_profile_controls(control));
  column->addLayout(advice_);
  column->addLayout(facts_);
  column->addWidget(again_, 0, Qt::AlignLeft);
  column->addStretch();
  make_column(this, 0)->addWidget(make_vertical_scroller(content));
  connect(again_, &QPushButton::clicked, this, &MachinePanel::start_check);
  connect(&control, &RunControl::device_changed, this, [this, was = std::pair(0, QString())]() mutable {
    if (const std::pair now(control_.gpu(), control_.via()); std::exchange(was, now) == now) return;
    checked_ = false;
    if (isVisible()) start_check();
  });
  // Two users of the link would spoil each other's figures.
  connect(&control, &RunControl::started, this, [this] {
    if (job_.running()) start_check();
  });
}

void MachinePanel::showEvent(QShowEvent* /*event*/) {
  if (!checked_) start_check();
}

void MachinePanel::start_check() {
  std::exchange(stop_, {}).request_stop();
  job_.cancel();
  checked_ = !control_.running();
  show_checkup({.advice = {checked_ ? "Measuring PCIe…"
                                    : "The machine can be checked once the experiment has finished."}});
  if (!checked_) return;
  again_->setEnabled(false);
  job_.start([device = control_.gpu(), options = control_.worker_options(), stop = stop_.get_token()](
                 const Task& /*task*/) { return check_machine(device, options, stop); },
             [this](const Checkup& checkup) { show_checkup(checkup); },
             [this](const QString& message) { show_checkup({.advice = {message.toStdString()}}); });
}

void MachinePanel::show_checkup(const Checkup& checkup) {
  clear_layout(facts_);
  clear_layout(advice_);
  again_->setEnabled(true);
  for (const std::string& sentence : checkup.advice) {
    QLabel* label = make_paragraph(qt_text(sentence).remove('`'), "", 13, advice_->count() == 0);
    label->setObjectName("machine-advice");
    advice_->addWidget(label);
  }
  for (const Fact& fact : checkup.facts) {
    QLabel* label = make_label(qt_text(fact.label), "muted");
    label->setFixedWidth(160);
    QBoxLayout* row = make_row(nullptr, 8);
    facts_->addLayout(row);
    row->addWidget(label);
    row->addWidget(make_paragraph(qt_text(fact.value)), 1);
  }
}

}  // namespace copyscope
