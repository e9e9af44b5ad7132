// Findings: each rule's edit of a replay, played against the unchanged one. docs/findings.md describes them.
#pragma once

#include <memory>

#include "engine/prediction/advice/rule.h"

namespace copyscope {

struct Prediction {
  Nanoseconds time = 0;
  /// Without the tracer, where it made a difference and the time was taken with it.
  std::optional<Nanoseconds> untraced{};
};

struct Finding {
  std::string rule{};
  Fix fix{};
  Nanoseconds saving = 0;  ///< For one that waits for others, on top of theirs.
  Prediction predicted{};
  std::string range{};  ///< The innermost one around its evidence. Empty if it is unknown, as `site` may be.
  std::string site{};
  Interval evidence{};   ///< A stretch of the trace that shows it,
  EventId event = none;  ///< and a call there.

  /// What its edit does, as a name for a preview or a trial.
  std::string action() const { return rule == bound_rule ? "Move half the bytes" : fix.title; }
};

struct Advice {
  Prediction unchanged{};
  double replay_error = 0;               ///< Of the unchanged replay, as a share of the trace's time.
  std::vector<Finding> findings{};       ///< The largest saving first.
  std::vector<Finding> later{};          ///< What is worth doing once those are done.
  std::optional<Prediction> together{};  ///< With all of them, if there are several.
  std::string basis{};                   ///< What the predictions rest on, and how sure they are.
  std::vector<std::string> notes{};

  /// Null if there is none.
  const Finding* find(std::string_view rule) const;
};

struct AdviceRequest {
  std::string range{};
  std::optional<DeviceProfile> profile{};  ///< Of the trace's machine.
  /// The time of the same work with no tracer, where that is known. Predictions are then of that time.
  std::optional<Nanoseconds> untraced_time{};
  bool simulated = false;
};

/// Immutable, so any thread may use it.
class Advisor {
 public:
  /// Throws an Error if there is no such range, or Stopped.
  Advisor(std::shared_ptr<const Trace> trace, AdviceRequest request, const Task& task = {});

  const Advice& advice() const { return advice_; }
  const AdviceRequest& request() const { return request_; }
  /// The machine that the predictions are for.
  const DeviceProfile& profile() const { return machine_.expected; }
  bool has_own_profile() const { return machine_.profiled; }
  /// These rules' findings and, if one of them waits for the first findings, those too, in the advice's
  /// order. Throws an Error if a rule is not among the findings.
  std::vector<const Finding*> involved(const std::vector<std::string>& chosen) const;
  /// The replay with the fixes of all that are involved.
  Replay fixed(const std::vector<std::string>& chosen) const;
  Prediction predict(const Replay& fixed, const Task& task = {}) const;
  /// With what tracing added taken out.
  Replay untraced(const Replay& replay) const;

 private:
  std::optional<Finding> try_rule(const Rule& rule, Replay& replay, Nanoseconds before,
                                  const Task& task) const;
  void find_first(const Task& task);
  void find_later(const Task& task);
  void add_bound(const Task& task);

  std::shared_ptr<const Trace> trace_;
  AdviceRequest request_;
  Machine machine_;
  Replay base_;
  double base_time_ = 0;
  double untraced_base_time_ = 0;
  Nanoseconds time_ = 0;
  Nanoseconds working_time_ = 0;  ///< Without the set-up before the first work, and what follows the last.
  Advice advice_;
};

}  // namespace copyscope
