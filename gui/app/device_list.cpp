#include "gui/app/device_list.h"

#include <QAbstractItemView>
#include <QDialog>
#include <QFormLayout>
#include <QPushButton>
#include <QSettings>
#include <QSpinBox>

namespace copyscope {
namespace {

/// Each is a GPU's number, a space and its launcher.
constexpr const char* remotes_key = "remote-gpus";
constexpr const char* add_remote = "add";
constexpr const char* forget_remote = "forget";

QStringList saved_remotes() {
  return QSettings().value(remotes_key).toStringList();
}

QString entry_of(const RunControl& control) {
  return control.via().isEmpty() ? control.device() : control.device() + ' ' + control.via();
}

}  // namespace

DeviceList::DeviceList(RunControl& control) : Dropdown("device"), control_(control) {
  setAccessibleName("Device");
  setMinimumWidth(200);
  setMaximumWidth(330);

  addItem("Looking for a GPU…", "auto");
  connect(this, &QComboBox::activated, this, &DeviceList::choose);
  connect(&control, &RunControl::device_changed, this, &DeviceList::fill);
  connect(&control, &RunControl::gpus_found, this, [this](const Hello& hello) {
    gpus_ = hello.devices;
    const QString first = gpus_.empty() ? QString("sim:") + default_profile : "0";
    control_.choose_device(control_.device() == "auto" ? first : control_.device(), control_.via());
  });
}

void DeviceList::fill() {
  clear();
  for (const DeviceInfo& gpu : gpus_)
    addItem(QString("%1 · %2").arg(gpu.id).arg(qt_text(gpu.name)), QString::number(gpu.id));
  for (const QString& remote : saved_remotes())
    addItem(remote.section(' ', 0, 0) + " · " + remote.section(' ', 1), remote);
  for (const std::string& name : bundled_profile_names())
    addItem("Simulated " + qt_text(name).toUpper(), "sim:" + qt_text(name));
  for (const EverydayGpu& gpu : everyday_gpus())
    addItem("Simulated " + qt_text(gpu.title) + " (derived)", "sim:" + qt_text(gpu.name));
  const QString chosen = entry_of(control_);
  if (findData(chosen) < 0)
    others_.try_emplace(
        chosen, chosen.startsWith("sim:") ? "Simulated " + qt_text(control_.profile().device.name) : chosen);
  for (const auto& [device, name] : others_) {
    if (findData(device) < 0) addItem(name, device);
  }
  insertSeparator(count());
  addItem("Add a remote GPU…", add_remote);
  if (!control_.via().isEmpty()) addItem("Forget this remote GPU", forget_remote);
  setCurrentIndex(findData(chosen));
  setToolTip(plain_tooltip(currentText()));
  view()->setMinimumWidth(view()->sizeHintForColumn(0));
}

void DeviceList::choose() {
  const QString entry = currentData().toString();
  if (entry == add_remote) {
    fill();
    ask_for_remote();
  } else if (entry == forget_remote) {
    QStringList remotes = saved_remotes();
    remotes.removeAll(entry_of(control_));
    QSettings().setValue(remotes_key, remotes);
    control_.choose_device(gpus_.empty() ? QString("sim:") + default_profile : "0");
  } else if (entry.startsWith("sim:")) {
    control_.choose_device(entry);
  } else {
    control_.choose_device(entry.section(' ', 0, 0), entry.section(' ', 1));
  }
}

void DeviceList::ask_for_remote() {
  auto* dialog = new QDialog(window());
  dialog->setWindowTitle("Add a remote GPU");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setMinimumWidth(520);
  auto* launcher = new QLineEdit;
  launcher->setObjectName("remote-launcher");
  launcher->setPlaceholderText("ssh HOST, or srun --gres=gpu:1");
  auto* number = new QSpinBox;
  number->setButtonSymbols(QSpinBox::NoButtons);
  number->setFixedWidth(56);
  QLabel* note = make_paragraph(
      "Runs, calibration and recordings start through this command. It must get there without asking for a "
      "password, as with an ssh key, and the same version of Copyscope must be there.",
      "muted", 12);
  note->setObjectName("remote-note");
  QPushButton* cancel = make_button("Cancel", "cancel-remote");
  QPushButton* add = make_button("Add", "add-remote", "primary");
  auto* form = new QFormLayout;
  form->addRow("Launcher", launcher);
  form->addRow("GPU number", number);
  lay_out_dialog(dialog, form, note, cancel, add);
  connect(add, &QPushButton::clicked, dialog, [=, this] {
    const QString command = launcher->text().trimmed();
    try {
      launcher_words(command.toStdString());
    } catch (const Error& error) {
      note->setText(error.what());
      set_look(note, "role", "bad");
      return;
    }
    QStringList remotes = saved_remotes() << number->text() + ' ' + command;
    remotes.removeDuplicates();
    QSettings().setValue(remotes_key, remotes);
    control_.choose_device(number->text(), command);
    dialog->accept();
  });
  dialog->open();
}

}  // namespace copyscope
