// What a rule is, and what the rules share. Each is in the file of its id, and listed in rules.cpp.
#pragma once

#include <functional>
#include <span>
#include <utility>

#include "engine/prediction/model/replay.h"

namespace copyscope {

/// What is known of the machine, beyond the replay.
struct Machine {
  DeviceProfile expected;      ///< What it should be able to do.
  bool profiled = false;       ///< `expected` was measured, and is not only inferred from the trace.
  bool pytorch = false;        ///< Changes are to be put in PyTorch's terms.
  bool counts_set_up = false;  ///< The time includes the program's set-up, and so any one-off cost.
};

/// What a rule has changed, in words.
struct Fix {
  std::string title{};
  std::string happened{};
  std::string change{};
  std::string assumes{};
  std::string one_off{};             ///< Empty if there is no such cost.
  std::vector<std::size_t> calls{};  ///< The evidence, in order. With none, the rule does not apply.
};

struct Rule {
  std::string_view id;
  Fix (*apply)(Replay& replay, const Machine& machine);
  /// Rules for causes that lie deeper. This one waits for any of them that saves this share of what it would.
  std::vector<std::pair<std::string_view, double>> yields_to{};
};

/// In the order in which fixes are combined.
const std::vector<Rule>& rules();
/// It changes what the program computes, so it claims no saving and is combined with no other.
constexpr std::string_view bound_rule = "transfer-bound";

Fix fix_repeated_transfer(Replay& replay, const Machine& machine);
Fix fix_strided_copy(Replay& replay, const Machine& machine);
Fix fix_small_copies(Replay& replay, const Machine& machine);
Fix fix_allocation_in_loop(Replay& replay, const Machine& machine);
Fix fix_page_faults(Replay& replay, const Machine& machine);
Fix fix_pageable_memory(Replay& replay, const Machine& machine);
Fix fix_slow_link(Replay& replay, const Machine& machine);
Fix fix_default_stream(Replay& replay, const Machine& machine);
Fix fix_blocking_sync(Replay& replay, const Machine& machine);
Fix fix_no_overlap(Replay& replay, const Machine& machine);
Fix fix_host_starved(Replay& replay, const Machine& machine);
Fix fix_transfer_bound(Replay& replay, const Machine& machine);

/// The calls that a fix may touch and that `wanted` accepts, in order.
std::vector<std::size_t> calls_where(const Replay& replay,
                                     const std::function<bool(const ReplayCall&)>& wanted);
const std::string& call_name(const Replay& replay, const ReplayCall& call);
/// The name that most of some calls have.
std::string usual_name(const Replay& replay, std::span<const std::size_t> calls);
std::optional<std::int64_t> call_detail(const Replay& replay, const ReplayCall& call, Detail key);

/// Its one piece of work, if that is an upload or a download of a known size.
const ReplayWork* lone_transfer(const ReplayCall& call);
bool is_sync(const Replay& replay, const ReplayCall& call);
/// Of a 2D or 3D copy.
bool is_pitched(const Replay& replay, const ReplayCall& call);
Bytes bytes_of(const Replay& replay, std::span<const std::size_t> calls);
/// The calls from the first that issues work to the last: the program without its set-up and its end.
std::pair<std::size_t, std::size_t> working_calls(const Replay& replay);
const LinkProfile& link_of(const DeviceProfile& profile, const ReplayWork& transfer);

/// Gives a call's lone transfer the times of an ordinary copy of its size and memory.
void retime_copy(Replay& replay, ReplayCall& call);
/// The host goes on once the call has issued its work. A sync is removed.
void stop_waiting(Replay& replay, ReplayCall& call);
/// Gives work the profile's delays in place of those that it had where it was.
void move_work(const Replay& replay, ReplayWork& work, int stream);
/// Above this, a copy's fixed cost is a small part of it.
constexpr Bytes small_copy = 256 * kibibyte;
/// Rows of small copies in one direction, with nothing but syncs between them.
std::vector<std::vector<std::size_t>> rows_of_small_copies(const Replay& replay);
/// Replaces copies, and the syncs right after them, by one in the place of `kept`.
void merge_copies(Replay& replay, std::span<const std::size_t> calls, std::size_t kept);

}  // namespace copyscope
