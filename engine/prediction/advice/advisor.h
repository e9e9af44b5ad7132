// Findings: each rule's edits are judged, applied and played against the unchanged replay, and the results
// are ranked. docs/findings.md describes them.
#pragma once

#include "engine/prediction/advice/finding.h"

namespace copyscope {

struct AdviceRequest {
  std::optional<DeviceProfile> profile{};  ///< Of the trace's machine.
  int copy_engines = 0;                    ///< As the trace states them, or 0.
  /// The time of the same work with no tracer, where that is known. Predictions are then of that time.
  std::optional<Nanoseconds> untraced_time{};
  bool simulated = false;
  bool is_program = true;  ///< An experiment has no phases: all of it is what was to be timed.
  bool lacks_records = false;
  bool lacks_ranks = false;
  Answers answers{};
  std::set<Need> met_needs{};  ///< What an experiment's steps show to be true.
  /// The pageable buffers that an experiment copies across the link, which a trace does not show.
  std::optional<HostMemory> pageable_memory{};
};

class Estimator;
struct PlayedState;

/// Immutable, so any thread may use it.
class Advisor {
 public:
  /// Throws Stopped if the task is cancelled.
  Advisor(std::shared_ptr<const Structure> structure, AdviceRequest request, const Task& task = {});

  const Advice& advice() const { return advice_; }
  const Structure& structure() const { return *structure_; }
  /// The machine that the predictions are for.
  const DeviceProfile& profile() const { return advice_.machine.expected; }
  bool has_own_profile() const { return advice_.machine.profiled; }

  /// The findings of these keys or rules and, if one of them comes later, the counted ones that it builds on,
  /// in the advice's order. Throws an Error if one is not among the findings.
  std::vector<const Finding*> involved(const std::vector<std::string>& chosen) const;
  /// With the fixes of all that are involved.
  Prediction predict(const std::vector<std::string>& chosen, const Task& task = {}) const;
  /// One stretch of a process, with the fixes of all that are involved.
  Replay fixed(const std::vector<std::string>& chosen, const ProcessStructure& process,
               Interval stretch) const;
  /// One stretch of the lead, and the matching ones of the ranks that are played with it, in the same way. It
  /// is empty if the lead meets no other rank.
  std::vector<Replay> fixed_with_partners(const std::vector<std::string>& chosen, Interval stretch) const;
  /// The edits that `finding` makes of an unchanged stretch.
  std::vector<Edit> edits_of(const Finding& finding, const Replay& replay,
                             const ProcessStructure& process) const;

 private:
  Replay fixed(const std::vector<std::string>& chosen, const ProcessStructure& process, Interval stretch,
               const Replay* punctual) const;
  std::vector<Finding> findings_of(const Rule& rule, Stage stage, const PlayedState& before,
                                   const Task& task) const;
  /// What its fix could not exceed, however wrong the prediction is.
  Nanoseconds most_to_gain(const Finding& finding, const PlayedState& before, const PlayedState& after) const;
  void fill_in_iteration(Finding& finding, const PlayedState& before, const PlayedState& after,
                         const Task& task) const;
  void find_first(const Task& task);
  void find_later(const Task& task);
  void add_bound(const Task& task);
  Nanoseconds main_time() const;

  std::shared_ptr<const Structure> structure_;
  AdviceRequest request_;
  std::shared_ptr<const Estimator> estimator_;
  /// For each loop, the time of an iteration with the tracer and without it.
  std::vector<std::pair<double, double>> unchanged_iterations_;
  Advice advice_;
};

}  // namespace copyscope
