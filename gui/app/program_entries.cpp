#include "gui/app/program_entries.h"

#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>
#include <QSettings>

#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

QString& last_command() {
  static QString command;
  return command;
}

}  // namespace

void add_entry(QFormLayout& form, const QString& label, const QString& name, const QString& example,
               bool can_browse) {
  const bool is_command = name == "command";
  // Version 0.1.0 kept the command in the settings too.
  if (is_command) QSettings().remove("record/command");
  auto* entry = new QLineEdit(is_command ? last_command() : QSettings().value("record/" + name).toString());
  entry->setObjectName("record-" + name);
  entry->setAccessibleName(label);
  entry->setPlaceholderText(example);
  QBoxLayout* row = make_row(nullptr, 6);
  row->addWidget(entry, 1);
  form.addRow(make_label(label, "muted"), row);
  QObject::connect(entry, &QLineEdit::textChanged, entry, [name, is_command](const QString& text) {
    if (is_command) {
      last_command() = text;
    } else {
      QSettings().setValue("record/" + name, text);
    }
  });
  if (!can_browse) return;
  QPushButton* browse = make_button("Browse…", "browse-" + name, "small");
  browse->setAutoDefault(false);
  row->addWidget(browse);
  QObject::connect(browse, &QPushButton::clicked, entry, [entry, is_folder = name == "folder"] {
    auto* chooser = new QFileDialog(entry->window());
    chooser->setAttribute(Qt::WA_DeleteOnClose);
    chooser->setFileMode(is_folder ? QFileDialog::Directory : QFileDialog::ExistingFile);
    QObject::connect(chooser, &QFileDialog::fileSelected, entry, [=](const QString& path) {
      entry->setText(is_folder || !path.contains(' ') ? path : '"' + path + '"');
    });
    chooser->open();
  });
}

void add_program_entries(QFormLayout& form, bool is_on_this_machine) {
  add_entry(form, "Command", "command", "./solver --size 4096, or python train.py", is_on_this_machine);
  add_entry(form, "In the folder", "folder",
            is_on_this_machine ? QDir::currentPath() : "where the launcher starts", is_on_this_machine);
}

std::string entered_text(const QWidget& page, const char* name) {
  return page.findChild<QLineEdit*>(QString("record-") + name)->text().trimmed().toStdString();
}

std::vector<std::string> entered_command(const QWidget& page) {
  return std_texts(QProcess::splitCommand(qt_text(entered_text(page, "command"))));
}

}  // namespace copyscope
