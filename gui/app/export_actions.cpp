#include "gui/app/export_actions.h"

#include <QFileInfo>
#include <QMenu>

#include "engine/app/report/csv_report.h"
#include "engine/app/use_cases/destination.h"
#include "engine/experiment/code/cuda_code.h"
#include "gui/app/dialogs.h"
#include "gui/export/export_dialog.h"
#include "gui/export/handout.h"
#include "gui/export/page.h"
#include "gui/export/slide_deck.h"
#include "gui/theme/widgets.h"
#include "profiling/base/files.h"

namespace copyscope {

ExportActions::ExportActions(QWidget* window, Document& document, const Selection& selection, Views views)
    : QObject(window),
      window_(window),
      document_(document),
      selection_(selection),
      views_(std::move(views)),
      menu_(new QMenu("&Export", window)) {
  QList<QAction*> needing_a_run;
  const auto add = [&](const char* text, const char* name, const std::function<void()>& act) {
    needing_a_run.append(menu_->addAction(text, this, act));
    needing_a_run.back()->setObjectName(name);
    return needing_a_run.back();
  };
  add("A &Picture…", "export-picture", [this] { ask_for_picture(); })->setShortcut(Qt::CTRL | Qt::Key_E);
  const auto add_publication = [&](const char* text, const char* name, const char* ending, const Make& make) {
    return add(text, name, [this, ending, make] {
      ask_for_file(ending, [this, make](const QString& path) { publish(path, make); });
    });
  };
  add_publication("The Session as a &Web Page…", "export-page", ".html",
                  [](Session session) { return std::make_unique<Page>(std::move(session)); });
  add_publication("The Session as a PDF &Handout…", "export-handout", "-handout.pdf",
                  [](Session session) { return std::make_unique<Handout>(std::move(session), Look::Light); });
  const auto deck = [](bool as_pdf) -> Make {
    return [as_pdf](Session session) {
      return std::make_unique<SlideDeck>(std::move(session), SlideDeck::Options{as_pdf});
    };
  };
  const QList<QAction*> needing_slides{
      add_publication("The &Slides as a PDF…", "export-slides", "-slides.pdf", deck(true)),
      add("The Slides as a &Folder of Pictures…", "export-slide-pictures", [this, make = deck(false)] {
        ask_folder_to_make(window_, views_.suggested_file("-slides"),
                           [this, make](const QString& path) { publish(path, make); });
      })};
  menu_->addSeparator();
  const auto add_table = [&](const char* text, const char* name, const char* ending,
                             void (*write)(const Session&, RunIndex, std::ostream&, const Task&)) {
    add(text, name, [this, ending, write] {
      const auto make = [session = document_.session(), run = *selection_.index(), write](const Task& task) {
        return text_filler(
            [&session, run, write, task](std::ostream& out) { write(session, run, out, task); });
      };
      ask_for_file(ending, [this, make](const QString& path) { write_to(path, make); });
    });
  };
  add_table(
      "All &Runs as CSV…", "export-runs", ".csv",
      [](const Session& session, RunIndex, std::ostream& out, const Task&) { write_runs_csv(session, out); });
  add_table("This Run's &Events as CSV…", "export-events", "-events.csv", write_events_csv);
  add_table("This Run as a &Chrome Trace, for Perfetto…", "export-chrome", "-chrome.json",
            write_chrome_trace);
  QAction* as_yaml = menu_->addAction("The Experiment as &YAML…", this, [this] {
    finish_typing();
    export_file(".yaml", bytes_writer(QByteArray::fromStdString(document_.snapshot().session.experiment)));
  });
  as_yaml->setObjectName("export-experiment");
  QAction* as_code = menu_->addAction("The Experiment as C&UDA Code…", this, [this] {
    finish_typing();
    const CheckedExperiment& checked = document_.draft().checked();
    if (checked.runs.empty()) return fail("Fix the errors in the experiment first.");
    const std::size_t run = run_named(checked, selection_.run() != nullptr ? selection_.run()->name : "");
    export_file(".cu", bytes_writer(QByteArray::fromStdString(cuda_code(checked, run).text())));
  });
  as_code->setObjectName("export-code");
  const auto enable = [this, needing_a_run, needing_slides, as_yaml, as_code] {
    for (QAction* action : {as_yaml, as_code}) action->setEnabled(!document_.is_of_a_program());
    for (QAction* action : needing_a_run)
      action->setEnabled(selection_.run() != nullptr && !selection_.loading());
    if (!slides_of(document_.session()).empty()) return;
    for (QAction* action : needing_slides) action->setEnabled(false);
  };
  connect(&document_, &Document::markup_changed, this, enable);
  connect(&selection_, &Selection::lanes_changed, this, enable);
  enable();
}

void ExportActions::ask_for_picture() {
  auto* dialog = new ExportDialog(views_.picture(), window_);
  connect(dialog, &ExportDialog::save_requested, this, &ExportActions::export_file);
  connect(dialog, &ExportDialog::copied, this, [this] { emit status("The picture is on the clipboard."); });
  connect(dialog, &ExportDialog::page_requested, menu_->findChild<QAction*>("export-page"),
          &QAction::trigger);
  dialog->open();
}

void ExportActions::ask_for_file(const QString& name_ending,
                                 const std::function<void(const QString&)>& chosen) {
  const QString suffix = QFileInfo(name_ending).suffix();
  ask_file_to_save(window_, "Export", QString("%1 files (*.%2)").arg(suffix.toUpper(), suffix),
                   views_.suggested_file(name_ending), chosen);
}

void ExportActions::export_file(const QString& name_ending, const FileFiller& write) {
  ask_for_file(name_ending, [this, write](const QString& path) {
    write_to(path, [write](const Task& /*task*/) { return write; });
  });
}

void ExportActions::fail(const QString& message) {
  if (message.isEmpty()) {
    emit status("The export was cancelled.");
  } else {
    show_error(window_, "Cannot export", message);
  }
}

void ExportActions::queue_write(const std::function<Written(const Task&)>& write) {
  writer_.add(
      write, [this](const Written& written) { emit status(qt_text("Exported " + written.summary())); },
      [this](const QString& message) { fail(message); });
}

void ExportActions::write_to(const QString& path, const std::function<FileFiller(const Task&)>& make) {
  queue_write([make, file = path.toStdString(), origin = document_.origin().toStdString()](const Task& task) {
    const std::optional<OutputKind> kind = output_kind_of(file);
    if (!kind) throw bad_input(file + " exists, and its name has no ending that Copyscope exports to.");
    return Destination(file, *kind, {origin}).write([&](const std::filesystem::path& pending) {
      make(task)(pending);
      // Encoding a large PNG takes seconds and cannot be stopped, but a Cancel meanwhile still leaves no
      // file.
      task.reach(1.0);
    });
  });
}

void ExportActions::publish(const QString& path, const Make& make) {
  try {
    go_on(unfinished_.emplace(unfinished_.end(), make(views_.session()), path), [] {});
  } catch (const Error& error) {
    fail(error.what());
  }
}

void ExportActions::go_on(std::list<Unfinished>::iterator work, const Publication::Drawing& draw) {
  const auto give_up = [this, work](const QString& message) {
    unfinished_.erase(work);
    fail(message);
    emit drawing_ended(!message.isEmpty());
  };
  const std::vector<Publication::Part>& parts = work->publication->parts();
  try {
    draw();
    if (work->parts_done == parts.size()) {
      queue_write([files = work->publication->finish(), path = work->path.toStdString(),
                   origin = document_.origin().toStdString()](const Task& /*task*/) {
        return write_publication(files, path, {origin});
      });
      unfinished_.erase(work);
      emit drawing_ended(false);
      return;
    }
  } catch (const Error& error) {
    give_up(error.what());
    return;
  }
  emit status(QString("Drawing the pictures: %1%").arg(100 * work->parts_done / parts.size()));
  work->loader.start(
      parts[work->parts_done++], [this, work](const Publication::Drawing& next) { go_on(work, next); },
      give_up);
}

}  // namespace copyscope
