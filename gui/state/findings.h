#pragma once

#include "engine/app/use_cases/advise.h"
#include "gui/state/selection.h"

namespace copyscope {

/// The findings of the run on show, within its subject, and which of their fixes are previewed. A finding is
/// named by its key.
class Findings : public QObject {
  Q_OBJECT

 public:
  Findings(Document& document, Selection& selection);

  /// Null until they are worked out, or if the run has no timeline.
  const Advice* advice() const { return advisor_ ? &advisor_->advice() : nullptr; }
  /// The run is extrapolated, and they are of the part of it that was run.
  bool is_of_a_part() const { return selection_.run() != nullptr && selection_.run()->is_extrapolated(); }
  bool searching() const { return search_.running(); }
  const QString& error() const { return error_; }
  const std::vector<std::string>& previewed() const { return previewed_; }

  /// What to say where there are no findings.
  std::string outlook() const;
  /// Whether a fix can be added to the composer's experiment, which the run on show is of.
  bool can_add_variant(const Finding& finding) const;
  /// Sends failed if no change of the steps does the same job faster.
  void add_variant(const Finding& finding);

  /// Looks again, as after a calibration.
  void search();
  /// Keeps the answer to a conditional finding's question with the run, or takes it back.
  void answer(const std::string& key, std::optional<bool> holds);
  void show_evidence(const Finding& finding);
  /// Stacks the prediction for these fixes under the run; with none, takes it away.
  void preview(const std::vector<std::string>& keys);
  /// Adds a fix to the preview with those that it waits for, or takes it out with those that wait for it.
  void toggle_preview(const std::string& key);
  /// Whether the run is of a program that was recorded by us, and the boost library can apply these fixes.
  bool can_try_on_program(const std::vector<std::string>& keys) const;
  /// Sends program_wanted if it can be tried on the program, and imitates it otherwise.
  void try_out(std::vector<std::string> keys);
  /// Builds the experiment, and then sends trial_ready or failed.
  void imitate(std::vector<std::string> keys);

 signals:
  void changed();
  void preview_changed();
  void evidence_requested(const copyscope::Note& evidence);
  void program_wanted(const std::vector<std::string>& keys);
  void trial_ready(const copyscope::Experiment& experiment);
  void variant_added();
  void failed(const QString& message);

 private:
  Document& document_;
  Selection& selection_;
  Answers answers_;  ///< That the findings were made with.
  std::shared_ptr<const Advisor> advisor_;
  std::vector<std::string> previewed_;
  QString error_;
  bool stacking_ = false;
  Job search_{"Looking for findings"};
  Job preview_{"Predicting"};
  Job variant_{"Looking for the change"};
  Job trial_{"Building the experiment"};
};

}  // namespace copyscope
