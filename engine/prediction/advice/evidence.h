// Gathers, piece by piece, what the calls of a finding did and where they are.
#pragma once

#include "engine/prediction/advice/advisor.h"

namespace copyscope {

class Evidence {
 public:
  /// `search` is of the replay before the edits, which stands for `instances` pieces like it.
  void add(const RuleInput& search, const std::vector<Edit>& edits, double instances);
  bool is_empty() const { return figures_.edits == 0; }
  /// Sets the finding's figures and its place.
  void fill_in(Finding& finding, const Structure& structure) const;
  /// What the edits need pinned.
  MemoryToPin pinned_memory(const Structure& structure, Stage stage, const AdviceRequest& request) const;

 private:
  void add_call(const Replay& replay, const ReplayCall& call, double instances);
  void add_pinning(const Replay& replay, const std::vector<Edit>& edits);
  UploadEvidence uploads(const Structure& structure) const;
  void choose_example(const Replay& replay, const std::vector<std::size_t>& calls, bool is_pause);

  Figures figures_;
  std::map<NameId, double> names_;  ///< The time in the calls of each name, and at each site.
  std::map<NameId, double> sites_;
  std::set<std::uint32_t> habits_;
  std::set<std::uint32_t> buffers_;
  /// The host's time in uploads of a few bytes, and in the waits that follow them.
  double after_values_ = 0;
  std::set<CopySort> pinned_sorts_;
  Bytes one_buffer_ = 0;  ///< The largest copy, if all go through one pinned buffer.
  double example_weight_ = -1;
  Interval example_{};
  Interval within_{};  ///< What the finding's range must cover.
  EventId example_call_ = none;
  EventId example_event_ = none;
  bool example_is_pause_ = false;
};

}  // namespace copyscope
