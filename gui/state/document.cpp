#include "gui/state/document.h"

#include "engine/experiment/yaml.h"

namespace copyscope {

Document::Document() {
  results_timer_.setSingleShot(true);
  results_timer_.setInterval(60);
  connect(&results_timer_, &QTimer::timeout, this, &Document::results_changed);
  connect(&draft_, &Draft::changed, this, &Document::file_changed);
}

bool Document::modified() const {
  return results_revision_ != saved_results_revision_ || draft_.experiment() != saved_experiment_;
}

void Document::reset(Opened opened, const QString& path) {
  session_ = std::move(opened.session);
  path_ = opened.kind == Opened::Kind::SessionFile ? path : QString();
  origin_ = opened.kind == Opened::Kind::ExperimentFile ? path : QString();
  saved_experiment_ = opened.experiment;
  saved_results_revision_ = ++results_revision_;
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
  session_.view.erase("run");
  emit sweep_removed();
  note_new_results();
  emit results_changed();
}

Document::Snapshot Document::snapshot() const {
  Snapshot snapshot{session_, draft_.experiment(), results_revision_};
  snapshot.session.experiment = write_experiment(snapshot.experiment);
  return snapshot;
}

void Document::mark_saved(const Snapshot& saved, const QString& path) {
  path_ = path;
  saved_experiment_ = saved.experiment;
  saved_results_revision_ = saved.results_revision;
  emit file_changed();
}

}  // namespace copyscope
