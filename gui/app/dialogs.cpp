#include "gui/app/dialogs.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QFileDialog>
#include <QMenuBar>
#include <QPushButton>
#include <QTimer>
#include <algorithm>

#include "gui/theme/message_box.h"
#include "gui/theme/widgets.h"
#include "profiling/base/version.h"

namespace copyscope {
namespace {

/// `choices` are three: a safe one, one that loses something, and a way out. It calls back with true for the
/// first, with false for the second, and not for the third.
QMessageBox* ask_either(QWidget* parent, const QString& title, const QString& text,
                        const QStringList& choices, const std::function<void(bool)>& answered) {
  QMessageBox* box =
      open_message(parent, title, text, QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
  box->button(QMessageBox::Save)->setText(choices[0]);
  box->button(QMessageBox::Discard)->setText(choices[1]);
  box->button(QMessageBox::Cancel)->setText(choices[2]);
  box->setDefaultButton(QMessageBox::Save);
  QObject::connect(box, &QDialog::finished, parent, [answered](int answer) {
    if (answer == QMessageBox::Save || answer == QMessageBox::Discard) answered(answer == QMessageBox::Save);
  });
  return box;
}

QFileDialog* make_file_dialog(QWidget* parent, const QString& title, const QString& filter,
                              const std::function<void(const QStringList&)>& chosen) {
  auto* dialog = new QFileDialog(parent, title, "", filter);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QFileDialog::accepted, parent,
                   [dialog, chosen] { chosen(dialog->selectedFiles()); });
  return dialog;
}

}  // namespace

void after_dialogs(QWidget* window, QObject* owner, const std::function<void()>& action) {
  constexpr int milliseconds_between_looks = 50;
  if (std::ranges::none_of(window->findChildren<QDialog*>(), &QDialog::isVisible)) return action();
  QTimer::singleShot(milliseconds_between_looks, owner, [=] { after_dialogs(window, owner, action); });
}

void show_error(QWidget* parent, const QString& title, const QString& message) {
  open_message(parent, title, message);
}

void ask_file_to_open(QWidget* parent, const std::function<void(const QStringList&)>& chosen) {
  QFileDialog* dialog = make_file_dialog(
      parent, "Open",
      "Sessions, experiments and traces (*.copyscope *.yaml *.yml "
      "*.sqlite *.nsys-rep *.json *.gz *.nvvp *.nvprof *.csv *.zip *.tar *.tgz);;All files (*)",
      chosen);
  dialog->setFileMode(QFileDialog::ExistingFiles);
  dialog->open();
}

void ask_where_a_file_is(QWidget* parent, const QString& name,
                         const std::function<void(const QString&)>& chosen) {
  QFileDialog* dialog = make_file_dialog(parent, "Where is " + name + '?',
                                         "Source files (*." + QFileInfo(name).suffix() + ");;All files (*)",
                                         [chosen](const QStringList& paths) { chosen(paths.front()); });
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->open();
}

void ask_file_to_save(QWidget* parent, const QString& title, const QString& filter, const QString& suggestion,
                      const std::function<void(const QString&)>& chosen) {
  const QString ending = '.' + QFileInfo(suggestion).suffix();
  // Qt adds the ending only to a name with no dot, which "results v1.2" has.
  QFileDialog* dialog = make_file_dialog(parent, title, filter, [chosen, ending](const QStringList& paths) {
    const QString& path = paths.front();
    const bool is_meant = path.endsWith(ending, Qt::CaseInsensitive) || path.endsWith(".yml") ||
                          QFileInfo::exists(path + ending);
    chosen(is_meant ? path : path + ending);
  });
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
  dialog->selectFile(suggestion);
  dialog->open();
}

void ask_folder_to_make(QWidget* parent, const QString& suggestion,
                        const std::function<void(const QString&)>& chosen) {
  QFileDialog* dialog = make_file_dialog(parent, "Name a new folder", "",
                                         [chosen](const QStringList& paths) { chosen(paths.front()); });
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->selectFile(suggestion);
  dialog->open();
}

void ask_to_save_changes(QWidget* parent, const QString& name, bool running,
                         const std::function<void(bool)>& answered) {
  const QString text = (running ? "The experiment is still running, and will be stopped.\n\n" : "") +
                       ("Save the changes to “" + name + "”?");
  ask_either(parent, "Unsaved work", text, {"&Save", "&Discard", "Cancel"}, answered);
}

void ask_about_changed_file(QWidget* parent, const QString& name, const std::function<void(bool)>& answered) {
  ask_either(parent, "The file has changed",
             "“" + name +
                 "” may have been saved by another window or program since it was opened here. Replacing it "
                 "would lose that.",
             {"Save &As…", "&Replace it", "Cancel"}, [answered](bool elsewhere) { answered(!elsewhere); });
}

void ask_to_recover(QWidget* parent, const QString& what,
                    const std::function<void(std::optional<bool>)>& answered) {
  const QMessageBox* box = ask_either(parent, "Unsaved work", "A window ended without saving " + what + ".",
                                      {"&Recover", "&Discard", "Later"}, answered);
  QObject::connect(box, &QDialog::finished, parent, [answered](int answer) {
    if (answer != QMessageBox::Save && answer != QMessageBox::Discard) answered(std::nullopt);
  });
}

void show_keys(QWidget* parent, const QMenuBar& menus) {
  const auto line = [](const QString& keys, const QString& effect) {
    return QString(
               "<tr><td style='white-space:pre'><b>%1</b>  </td><td style='white-space:pre'>%2    </td></tr>")
        .arg(keys.toHtmlEscaped(), effect);
  };
  std::array<QString, 3> columns;
  for (const QAction* menu : menus.actions()) {
    const QString title = menu->iconText();
    for (const QAction* action : menu->menu()->actions()) {
      if (!action->shortcut().isEmpty() && title != "File" && title != "Edit" && title != "Help")
        columns.at(title == "Navigate" ? 0 : 1) +=
            line(action->shortcut().toString(QKeySequence::NativeText), action->iconText().remove("…"));
    }
  }
  const std::initializer_list<std::pair<const char*, const char*>> gestures{
      {"Click", "Select a bar or a gap"},
      {"Double click", "Fit it"},
      {"Drag", "Measure a range"},
      {"Shift+drag", "Pan"},
      {"Ctrl+drag", "Draw an arrow"},
      {"Ctrl+wheel", "Zoom at the pointer"},
      {"Shift+wheel", "Pan"},
      {"Click a label", "Fold, or pin, its track"},
      {"Ctrl+click a run", "Compare with it"},
      {"", ""},
      {"In the composer", ""},
      {"Enter, Delete", "Open or remove a step"},
      {"Alt+Up, Alt+Down", "Move it"},
      {"", ""},
      {"In the table", ""},
      {"Space", "Sort by the column"},
      {"Ctrl+C", "Copy the rows"}};
  for (const auto& [gesture, effect] : gestures) columns[2] += line(gesture, effect);
  QLabel* text = make_label("", "", 12);
  text->setObjectName("keys");
  text->setTextFormat(Qt::RichText);
  text->setText(QString("<table><tr><td><table>%1</table></td><td><table>%2</table></td><td><table>%3</"
                        "table></td></tr></table>")
                    .arg(columns[0], columns[1], columns[2]));
  auto* dialog = new QDialog(parent);
  dialog->setWindowTitle("Keys and mouse");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QPushButton* close = make_button("Close", "close-keys");
  QObject::connect(close, &QPushButton::clicked, dialog, &QDialog::accept);
  QBoxLayout* column = make_column(dialog, 0, {18, 14, 18, 14});
  column->addWidget(text);
  column->addWidget(close, 0, Qt::AlignRight);
  dialog->open();
}

void show_about(QWidget* parent) {
  open_message(parent, "About Copyscope",
               "Copyscope " + qt_text(version()) +
                   " shows where CUDA transfer time goes.\n\nThis window uses Qt (LGPL), QCustomPlot (GPL 3) "
                   "and the Inter typeface (OFL).");
}

}  // namespace copyscope
