// The window's questions and messages. None of them blocks: each returns at once and calls back.
#pragma once

#include <QStringList>
#include <functional>
#include <optional>

class QMenuBar;
class QObject;
class QWidget;

namespace copyscope {

/// Does `action` as soon as the window has no open dialog, unless `owner` is destroyed first. A dialog is
/// about the session that it was opened on, so a job must not replace that session under it.
void after_dialogs(QWidget* window, QObject* owner, const std::function<void()>& action);

void show_error(QWidget* parent, const QString& title, const QString& message);

void ask_file_to_open(QWidget* parent, const std::function<void(const QStringList&)>& chosen);
void ask_where_a_file_is(QWidget* parent, const QString& name,
                         const std::function<void(const QString&)>& chosen);
/// `suggestion` is a file name with its ending, which a name typed without one gets too.
void ask_file_to_save(QWidget* parent, const QString& title, const QString& filter, const QString& suggestion,
                      const std::function<void(const QString&)>& chosen);

void ask_folder_to_make(QWidget* parent, const QString& suggestion,
                        const std::function<void(const QString&)>& chosen);

/// Calls back with whether to save first; not at all if the user cancels.
void ask_to_save_changes(QWidget* parent, const QString& name, bool running,
                         const std::function<void(bool save)>& answered);

/// Calls back with whether to replace the file, or else to save under another name; not if the user cancels.
void ask_about_changed_file(QWidget* parent, const QString& name,
                            const std::function<void(bool replace)>& answered);

/// Calls back with whether to recover it, or else to discard it; with neither if the user puts it off.
void ask_to_recover(QWidget* parent, const QString& what,
                    const std::function<void(std::optional<bool> recover)>& answered);

/// The keys of the menus, and the gestures.
void show_keys(QWidget* parent, const QMenuBar& menus);
void show_about(QWidget* parent);

}  // namespace copyscope
