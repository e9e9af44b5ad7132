#include "gui/app/file_actions.h"

#include <QDateTime>
#include <QDir>
#include <QFileInfo>
#include <QMenu>
#include <QRegularExpression>
#include <QSettings>
#include <QTextStream>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/destination.h"
#include "engine/experiment/format/edits.h"
#include "engine/experiment/format/limits.h"
#include "gui/app/dialogs.h"
#include "gui/app/record_dialog.h"
#include "gui/composer/text_dialog.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

constexpr const char* recent_key = "recent-files";

/// For work that has no file yet.
QString title_of_work(const Session& session, const Experiment& experiment) {
  const std::string& name = holds_only_a_program(session) ? session.sweeps.front().name : experiment.name;
  return name.empty() ? "Untitled" : qt_text(name);
}

}  // namespace

FileActions::FileActions(QWidget* window, Document& document, RunControl& control, ViewState view_state)
    : QObject(window),
      window_(window),
      document_(document),
      control_(control),
      view_state_(std::move(view_state)),
      recent_menu_(new QMenu("Open &Recent", window)) {
  recent_menu_->setObjectName("recent-files");
  fill_recent_menu();
  recovery_.on_error = [this](const QString& message) { emit status(message); };
  connect(&document, &Document::was_reset, this, [this] {
    ++sessions_shown_;
    opener_.cancel();
    emit status("");
  });
  const auto count_edit = [this] { ++edits_; };
  connect(&document.draft(), &Draft::changed, this, count_edit);
  connect(&document, &Document::markup_changed, this, count_edit);
  connect(&document, &Document::sweep_removed, this, count_edit);
  connect(&control, &RunControl::started, this, count_edit);
}

void FileActions::fill_menu(QMenu& menu, QMenu* export_menu) {
  const auto add = [&](const char* text, const char* name, const QKeySequence& keys,
                       const std::function<void()>& act) {
    menu.addAction(text, keys, this, act)->setObjectName(name);
  };
  const auto guarded = [this](const std::function<void()>& act) {
    return [this, act] { after_saving_or_discarding(act); };
  };
  add("&New", "new", QKeySequence::New,
      guarded([this] { document_.reset({Opened::Kind::ExperimentFile, {}, starter_experiment()}, ""); }));
  add("&Open…", "open", QKeySequence::Open,
      guarded([this] { ask_file_to_open(window_, [this](const QStringList& paths) { open(paths); }); }));
  add("Record &program…", "record", Qt::CTRL | Qt::SHIFT | Qt::Key_R, guarded([this] { record(); }));
  menu.addMenu(recent_menu_);
  add("Recover &Unsaved Work…", "recover", {}, [this] {
    std::vector<Recovery::Orphan> orphans = Recovery::find_orphans();
    if (orphans.empty()) {
      emit status("No window has left unsaved work.");
    } else {
      offer_recovery(std::move(orphans));
    }
  });
  menu.addSeparator();
  add("&Save", "save", QKeySequence::Save, [this] { save(false); });
  add("Save &As…", "save-as", Qt::CTRL | Qt::SHIFT | Qt::Key_S, [this] { save(true); });
  menu.addMenu(export_menu);
  menu.addSeparator();
  add("&Quit", "quit", Qt::CTRL | Qt::Key_Q, [this] { window_->close(); });
}

QString FileActions::document_name() const {
  if (!document_.path().isEmpty()) return QFileInfo(document_.path()).fileName();
  return title_of_work(document_.session(), document_.draft().experiment());
}

void FileActions::after_saving_or_discarding(const std::function<void()>& action) {
  finish_typing();
  if (!document_.modified() && !control_.running()) {
    action();
    return;
  }
  ask_to_save_changes(window_, document_name(), control_.running(), [this, action](bool save_first) {
    control_.stop();
    if (!save_first) return action();
    save(false, [action, when_allowed = consent_to_replace()] { when_allowed(action); });
  });
}

std::function<void(const FileActions::Action&)> FileActions::consent_to_replace() {
  return [this, edits = edits_, session = sessions_shown_, consent = ++consents_](const Action& replace) {
    after_dialogs(window_, this, [=, this] {
      if (session != sessions_shown_ || consent != consents_) return;
      finish_typing();
      if (edits == edits_) {
        replace();
      } else {
        after_saving_or_discarding(replace);
      }
    });
  };
}

Document::Snapshot FileActions::snapshot() const {
  Document::Snapshot all = document_.snapshot();
  view_state_(all.session);
  return all;
}

void FileActions::offer_recovery(std::vector<Recovery::Orphan> orphans) {
  if (orphans.empty()) return;
  const Recovery::Orphan orphan = orphans.back();
  orphans.pop_back();
  const auto offer = [this, orphan, orphans](const Recovery::Work& work) {
    const QString name =
        work.path.isEmpty() ? title_of_work(work.opened.session, work.opened.experiment) : work.path;
    const QString what = QString("“%1”, last changed on %2")
                             .arg(name, QFileInfo(orphan.file).lastModified().toString("d MMMM 'at' HH:mm"));
    ask_to_recover(window_, what, [this, orphan, orphans, work](std::optional<bool> recover) {
      if (recover == false) orphan.discard();
      if (recover != true) return offer_recovery(orphans);
      after_saving_or_discarding([this, orphan, work, more = !orphans.empty()] {
        document_.reset(work.opened, work.path);
        recovery_.adopt(orphan);
        emit status(QString("Recovered, and not yet saved.") +
                    (more ? " There is more under File > Recover Unsaved Work." : ""));
      });
    });
  };
  recoverer_.start([orphan](const Task& task) { return Recovery::read(orphan, task); },
                   [this, offer](const Recovery::Work& work) {
                     after_dialogs(window_, this, [offer, work] { offer(work); });
                   },
                   [this, file = orphan.file](const QString& message) {
                     if (message.isEmpty()) return;
                     QFile::rename(file, file + ".unreadable");
                     show_error(window_, "Cannot recover unsaved work",
                                message + "\n\nIt is set aside, with the ending .unreadable.");
                   });
}

void FileActions::record() {
  auto* dialog = new RecordDialog(window_, control_.via());
  connect(dialog, &RecordDialog::recorded, this, [this](const Sweep& sweep) {
    document_.reset({Opened::Kind::Recording, {.sweeps = {sweep}}, {}}, "");
  });
  dialog->open();
}

void FileActions::open(const QStringList& names) {
  const QString& name = names.front();
  emit status("Opening " + name + "…");
  opener_.start(
      [files = std_texts(names)](const Task& task) { return open_file(files, task); },
      [this, name, alone = names.size() == 1, when_allowed = consent_to_replace()](const Opened& opened) {
        const QString path = opened.kind == Opened::Kind::Lesson ? "" : QFileInfo(name).absoluteFilePath();
        emit status("");
        when_allowed([this, opened, path, alone] {
          document_.reset(opened, path);
          if (!path.isEmpty() && alone) remember(path);
        });
      },
      [this, name](const QString& message) {
        emit status("");
        if (message.isEmpty()) return;
        QFile file(name);
        const bool is_yaml = output_kind_of(name.toStdString()) == OutputKind::Experiment;
        // A program's trace has no composer to take the mended text.
        if (!is_yaml || document_.is_of_a_program() || file.size() > limits::file_size ||
            !file.open(QFile::ReadOnly)) {
          show_error(window_, "Cannot open", message);
          return;
        }
        // Its mistake is shown at its line, and can be mended there.
        (new TextDialog(document_.draft(), QTextStream(&file).readAll(), window_))->open();
      });
}

QString FileActions::suggested_file(const QString& ending) const {
  const QString known = document_.path().isEmpty() ? document_.origin() : document_.path();
  if (!known.isEmpty()) {
    const QString stem = QFileInfo(known).dir().filePath(QFileInfo(known).completeBaseName());
    // The file that was opened is never overwritten.
    return stem + (stem + ending == document_.origin() ? "-edited" : "") + ending;
  }
  static const QRegularExpression not_in_names(R"([^\w]+)", QRegularExpression::UseUnicodePropertiesOption);
  return document_name().toLower().replace(not_in_names, "-") + ending;
}

void FileActions::save(bool choose_file, const std::function<void()>& then) {
  finish_typing();
  if (!choose_file && !document_.path().isEmpty()) {
    if (saver_.running() || !document_.changed_elsewhere()) return write_session(document_.path(), then);
    ask_about_changed_file(window_, document_name(), [this, then](bool replace) {
      if (replace) {
        write_session(document_.path(), then);
      } else {
        save(true, then);
      }
    });
    return;
  }
  ask_file_to_save(window_, "Save the session", "Sessions (*.copyscope)",
                   suggested_file(qt_text(session_ending)),
                   [this, then](const QString& path) { write_session(path, then); });
}

void FileActions::write_session(const QString& path, const std::function<void()>& then) {
  emit status("Saving…");
  // A save that is still under way will change the file's stamp, so the next one looks at it when its turn
  // comes.
  const bool is_own = path == document_.path() && (saver_.running() || !document_.changed_elsewhere());
  const std::optional<FileStamp> known = saver_.running() ? std::nullopt : std::optional(document_.stamp());
  saver_.add(
      [snapshot = snapshot(), file = path.toStdString(), origin = document_.origin().toStdString(), is_own,
       known](const Task& task) {
        const Destination destination = is_own
                                            ? Destination::over_own_file(file, known.value_or(stamp_of(file)))
                                            : Destination(file, OutputKind::Session, {origin});
        return std::pair(snapshot, destination.save(snapshot.session, task));
      },
      [this, then, session = sessions_shown_](const std::pair<Document::Snapshot, Written>& saved) {
        const QString file = qt_text(saved.second.path.string());
        if (session == sessions_shown_) document_.mark_saved(saved.first, file);
        remember(file);
        emit status(qt_text("Saved " + saved.second.summary()));
        if (then) then();
      },
      [this, session = sessions_shown_](const QString& message) {
        emit status("Not saved.");
        if (message.isEmpty()) return;
        show_error(window_, "Cannot save",
                   message + "\n\nAny old file is as it was" +
                       (session == sessions_shown_ ? ", and your work is still here. Try Save As." : "."));
      });
}

void FileActions::remember(const QString& path) {
  constexpr int most_recent = 10;
  QSettings settings;
  QStringList paths = settings.value(recent_key).toStringList();
  paths.removeAll(path);
  paths.prepend(path);
  settings.setValue(recent_key, paths.mid(0, most_recent));
  fill_recent_menu();
}

void FileActions::fill_recent_menu() {
  recent_menu_->clear();
  for (const QString& path : QSettings().value(recent_key).toStringList()) {
    recent_menu_->addAction(QString(path).replace('&', "&&"), this,
                            [this, path] { after_saving_or_discarding([this, path] { open({path}); }); });
  }
  recent_menu_->setEnabled(!recent_menu_->isEmpty());
}

}  // namespace copyscope
