// A rule only detects: it proposes edits, in one or more forms. The advisor has them judged and played, and
// the reports put them in words. Each rule is in the file of its id, and listed in rules.cpp.
#pragma once

#include <functional>

#include "engine/prediction/edits/legality.h"
#include "engine/prediction/rules/forms.h"

namespace copyscope {

/// What PyTorch did on the CPU to a tensor that it was asked to upload.
struct Conversion {
  Interval time{};
  bool is_cast = true;  ///< If not, it gathered a tensor that was not contiguous.
  int widening = 1;     ///< How many times larger the cast has made the data, where that is known.
};

/// What is known of the machine and the program, beyond the replay.
struct Machine {
  DeviceProfile expected;  ///< What the machine should be able to do.
  bool profiled = false;   ///< `expected` was measured, and is not only inferred from the trace.
  ProgramFacts program{};
  std::map<std::uint32_t, TimeFilter> loading{};  ///< For each process, when it was in PyTorch's DataLoader.
  std::map<EventId, Conversion> conversions{};    ///< By the call that uploads the result.
};

/// Where a rule is to look.
struct RuleInput {
  const Replay& replay;
  const Machine& machine;
  Stage stage = outside_loops;
  const Loop* loop = nullptr;  ///< Of the stage, if it is one.
  /// The stage lies beside a program's loops, so what happens in it happens once.
  bool is_one_off = false;
  /// For a rank that holds the others up, the same stretch of one that is on time, unchanged.
  const Replay* punctual = nullptr;

  bool holds(const ReplayCall& call) const { return call.stage == stage && !call.removed; }
  /// The calls of the stage that `wanted` accepts, in order.
  std::vector<std::size_t> calls_where(const std::function<bool(const ReplayCall&)>& wanted) const;
  /// The calls of the stage that upload, where `count` gives at least half of the compared uploads of their
  /// line and buffer. Those that are known to be needed are left out.
  std::vector<std::size_t> uploads_that_mostly(
      const std::function<std::int64_t(const UploadCounts&)>& count) const;
  /// Whether these calls recur. In a loop they must be in half of the iterations after the warm-up or, unless
  /// `in_most` is set, in six of them. Outside a loop, three calls are enough.
  bool recur(const std::vector<std::size_t>& calls, bool in_most = false) const;
};

struct Candidate {
  Form form = Form::Pin;
  std::vector<Edit> edits{};
};

struct Rule {
  std::string_view id;
  std::vector<Candidate> (*detect)(const RuleInput& search);
  /// Rules for causes that lie deeper. This one waits for any of them that saves this share of what it would.
  std::vector<std::pair<std::string_view, double>> yields_to{};
  bool has_sequel = false;  ///< Once its fix is made, it may have another to propose.
};

/// In the order in which fixes are combined.
const std::vector<Rule>& rules();
/// `id` must be that of a rule.
const Rule& rule_called(std::string_view id);
/// It changes what the program computes, so it claims no saving and is combined with no other.
constexpr std::string_view bound_rule = "transfer-bound";
/// It says whose findings the others are, so it comes before them.
constexpr std::string_view straggler_rule = "straggler";

std::vector<Candidate> detect_round_trip(const RuleInput& search);
std::vector<Candidate> detect_repeated_transfer(const RuleInput& search);
std::vector<Candidate> detect_host_conversion(const RuleInput& search);
std::vector<Candidate> detect_strided_copy(const RuleInput& search);
std::vector<Candidate> detect_small_copies(const RuleInput& search);
std::vector<Candidate> detect_pool_release(const RuleInput& search);
std::vector<Candidate> detect_allocation_in_loop(const RuleInput& search);
std::vector<Candidate> detect_slow_call(const RuleInput& search);
std::vector<Candidate> detect_page_faults(const RuleInput& search);
std::vector<Candidate> detect_pageable_memory(const RuleInput& search);
std::vector<Candidate> detect_slow_link(const RuleInput& search);
std::vector<Candidate> detect_default_stream(const RuleInput& search);
std::vector<Candidate> detect_blocking_sync(const RuleInput& search);
std::vector<Candidate> detect_no_overlap(const RuleInput& search);
std::vector<Candidate> detect_launch_bound(const RuleInput& search);
std::vector<Candidate> detect_host_starved(const RuleInput& search);
std::vector<Candidate> detect_straggler(const RuleInput& search);
std::vector<Candidate> detect_exposed_communication(const RuleInput& search);
std::vector<Candidate> detect_transfer_bound(const RuleInput& search);

/// Above this, a copy's fixed cost is a small part of it.
constexpr Bytes small_copy = 256 * kibibyte;

/// Rows of small copies of one thread, stream and direction, with no other work and no event between them.
std::vector<std::vector<std::size_t>> rows_of_small_copies(const RuleInput& search);
/// The median of the host's own time in these calls, of which there must be some.
double usual_host_time(const Replay& replay, const std::vector<std::size_t>& calls);

}  // namespace copyscope
