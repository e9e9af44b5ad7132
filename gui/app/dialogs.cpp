#include "gui/app/dialogs.h"

#include <QFileDialog>
#include <QMessageBox>

#include "gui/theme/widgets.h"
#include "profiling/base/version.h"

namespace copyscope {
namespace {

QMessageBox* open_message(QWidget* parent, QMessageBox::Icon icon, const QString& title, const QString& text,
                          QMessageBox::StandardButtons buttons = QMessageBox::Ok,
                          Qt::TextFormat format = Qt::PlainText) {
  auto* box = new QMessageBox(icon, title, "", buttons, parent);
  box->setTextFormat(format);
  box->setText(text);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
  return box;
}

QFileDialog* make_file_dialog(QWidget* parent, const QString& title, const QString& filter,
                              const std::function<void(const QString&)>& chosen) {
  auto* dialog = new QFileDialog(parent, title, "", filter);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QFileDialog::accepted, parent,
                   [dialog, chosen] { chosen(dialog->selectedFiles().value(0)); });
  return dialog;
}

}  // namespace

void show_error(QWidget* parent, const QString& title, const QString& message) {
  open_message(parent, QMessageBox::Warning, title, message);
}

void ask_file_to_open(QWidget* parent, const std::function<void(const QString&)>& chosen) {
  QFileDialog* dialog = make_file_dialog(
      parent, "Open", "Sessions and experiments (*.copyscope *.yaml *.yml);;All files (*)", chosen);
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->open();
}

void ask_file_to_save(QWidget* parent, const QString& title, const QString& filter, const QString& suggestion,
                      const std::function<void(const QString&)>& chosen) {
  const QString ending = '.' + QFileInfo(suggestion).suffix();
  // Qt adds the ending only to a name with no dot, which "results v1.2" has.
  QFileDialog* dialog = make_file_dialog(parent, title, filter, [chosen, ending](const QString& path) {
    const bool is_meant = path.endsWith(ending, Qt::CaseInsensitive) || path.endsWith(".yml") ||
                          QFileInfo::exists(path + ending);
    chosen(is_meant ? path : path + ending);
  });
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
  dialog->selectFile(suggestion);
  dialog->open();
}

void ask_to_save_changes(QWidget* parent, const QString& name, bool running,
                         const std::function<void(bool)>& answered) {
  const QString text = (running ? "The experiment is still running, and will be stopped.\n\n" : "") +
                       ("Save the changes to “" + name + "”?");
  QMessageBox* box = open_message(parent, QMessageBox::Question, "Unsaved work", text,
                                  QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
  box->setDefaultButton(QMessageBox::Save);
  QObject::connect(box, &QDialog::finished, parent, [answered](int answer) {
    if (answer == QMessageBox::Save || answer == QMessageBox::Discard) answered(answer == QMessageBox::Save);
  });
}

void show_keys(QWidget* parent) {
  const std::initializer_list<std::pair<const char*, const char*>> keys{
      {"F5, Shift+F5", "run, stop"},
      {"Ctrl+wheel, W, S", "zoom the timeline"},
      {"drag, Shift+wheel, A, D", "pan"},
      {"click, Esc", "select a bar or a gap, or nothing"},
      {"double click, F", "fit the selection"},
      {"Home", "show all"},
      {"Enter, Delete", "open or remove the step that has the focus"},
      {"Alt+Up, Alt+Down", "move that step, also into and out of blocks"}};
  QString table = "<table cellpadding=4>";
  for (const auto& [key, effect] : keys)
    table += QString("<tr><td><b>%1</b></td><td>%2</td></tr>").arg(key, effect);
  open_message(parent, QMessageBox::NoIcon, "Keys and mouse", table + "</table>", QMessageBox::Ok,
               Qt::RichText);
}

void show_about(QWidget* parent) {
  open_message(parent, QMessageBox::NoIcon, "About Copyscope",
               "Copyscope " + qt_text(version()) +
                   " shows where CUDA transfer time goes.\n\nThis window uses Qt (LGPL), QCustomPlot (GPL 3) "
                   "and the Inter typeface (OFL).");
}

}  // namespace copyscope
