#include "gui/state/document.h"

#include <QFileInfo>

#include "engine/experiment/format/yaml.h"

namespace copyscope {

/// It knows its run by the run's events, which stay the same when sweeps before it are deleted.
class Document::MarkupEdit : public QUndoCommand {
 public:
  MarkupEdit(Document& document, const QString& what, const Run& run, Markup other)
      : QUndoCommand(what), document_(document), trace_(run.trace), other_(std::move(other)) {}

  void undo() override { redo(); }
  void redo() override {
    std::vector<Sweep>& sweeps = document_.session_.sweeps;
    for (std::size_t sweep = 0; sweep < sweeps.size(); ++sweep) {
      std::vector<Run>& runs = sweeps[sweep].runs;
      const auto run = std::ranges::find(runs, trace_.lock(), &Run::trace);
      if (run == runs.end() || !run->trace) continue;
      std::swap(run->markup, other_);
      ++document_.results_revision_;
      emit document_.markup_changed(
          {sweep, static_cast<std::size_t>(run - runs.begin())},
          run->markup.notes == other_.notes && run->markup.answers == other_.answers);
    }
    emit document_.file_changed();
  }

 private:
  Document& document_;
  std::weak_ptr<const PackedTrace> trace_;
  Markup other_;
};

void Document::edit_markup(RunIndex index, const QString& what, const std::function<void(Markup&)>& change) {
  const Run& run = session_.run(index);
  Markup after = run.markup;
  change(after);
  if (after != run.markup) draft_.history().push(new MarkupEdit(*this, what, run, std::move(after)));
}

Document::Document() {
  constexpr int milliseconds_between_updates = 60;
  results_timer_.setSingleShot(true);
  results_timer_.setInterval(milliseconds_between_updates);
  connect(&results_timer_, &QTimer::timeout, this, &Document::results_changed);
  connect(&draft_, &Draft::changed, this, &Document::file_changed);
}

bool Document::changed_elsewhere() const {
  return QFileInfo::exists(path_) && stamp_of(path_.toStdString()) != stamp_;
}

bool Document::modified() const {
  return results_revision_ != saved_results_revision_ || draft_.experiment() != saved_experiment_;
}

void Document::reset(Opened opened, const QString& path) {
  session_ = std::move(opened.session);
  const bool recovered = opened.kind == Opened::Kind::Recovered;
  path_ = opened.kind == Opened::Kind::SessionFile || recovered ? path : QString();
  // Recovered work gets no stamp, as its file may have changed since the window ended.
  stamp_ = recovered ? FileStamp() : stamp_of(path_.toStdString());
  origin_ =
      opened.kind == Opened::Kind::ExperimentFile || opened.kind == Opened::Kind::Trace ? path : QString();
  saved_experiment_ = opened.experiment;
  saved_results_revision_ = ++results_revision_;
  // A recording and recovered work are in no file yet, so they count as unsaved.
  if (opened.kind == Opened::Kind::Recording || recovered) ++results_revision_;
  // Whatever points into the old session must let go before anything is redrawn.
  emit was_reset();
  draft_.reset(std::move(opened.experiment));
  emit results_changed();
}

void Document::note_new_results() {
  ++results_revision_;
  if (!results_timer_.isActive()) results_timer_.start();
  emit file_changed();
}

void Document::add_sweep(Sweep sweep) {
  session_.sweeps.push_back(std::move(sweep));
  note_new_results();
}

void Document::add_run(Run run) {
  session_.sweeps.back().runs.push_back(std::move(run));
  note_new_results();
}

void Document::remove_sweep(std::size_t index) {
  session_.sweeps.erase(session_.sweeps.begin() + static_cast<std::ptrdiff_t>(index));
  // The saved view knows runs by their numbers, which have changed.
  session_.view.clear();
  emit sweep_removed();
  note_new_results();
  emit results_changed();
}

Document::Snapshot Document::snapshot() const {
  Snapshot snapshot{session_, draft_.experiment(), results_revision_};
  if (!is_of_a_program()) snapshot.session.experiment = write_experiment(snapshot.experiment);
  return snapshot;
}

void Document::mark_saved(const Snapshot& saved, const QString& path) {
  path_ = path;
  stamp_ = stamp_of(path.toStdString());
  saved_experiment_ = saved.experiment;
  saved_results_revision_ = saved.results_revision;
  emit file_changed();
}

}  // namespace copyscope
