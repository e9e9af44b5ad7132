#include <algorithm>
#include <array>

#include "engine/prediction/rules/rule.h"

namespace copyscope {

const std::vector<Rule>& rules() {
  static const std::vector<Rule> all{
      {straggler_rule, detect_straggler},
      {"round-trip", detect_round_trip, {}, true},
      {"repeated-transfer", detect_repeated_transfer, {}, true},
      {"host-conversion", detect_host_conversion},
      {"strided-copy", detect_strided_copy},
      {"small-copies", detect_small_copies, {{"strided-copy", 0.6}, {"blocking-sync", 0.9}}},
      {"pool-release", detect_pool_release},
      {"allocation-in-loop", detect_allocation_in_loop},
      {"slow-call", detect_slow_call},
      {"page-faults", detect_page_faults},
      {"pageable-memory",
       detect_pageable_memory,
       {{"round-trip", 0.5}, {"repeated-transfer", 0.6}, {"strided-copy", 0.6}, {"small-copies", 0.6}}},
      {"slow-link", detect_slow_link},
      {"default-stream", detect_default_stream},
      {"blocking-sync",
       detect_blocking_sync,
       {{"allocation-in-loop", 0.8},
        {"default-stream", 0.8},
        {"pool-release", 0.6},
        {"page-faults", 0.6},
        {"round-trip", 0.6},
        {"host-conversion", 0.6},
        {"pageable-memory", 0.8},
        {"host-starved", 1.7},
        {straggler_rule, 1.7}}},
      {"no-overlap",
       detect_no_overlap,
       {{"round-trip", 0.25},
        {"repeated-transfer", 0.25},
        {"strided-copy", 0.25},
        {"small-copies", 0.25},
        {"allocation-in-loop", 0.25},
        {"pool-release", 0.25},
        {"pageable-memory", 0.25},
        {"blocking-sync", 0.6},
        {"host-starved", 1.7},
        {straggler_rule, 1.7}}},
      {"launch-bound",
       detect_launch_bound,
       {{"blocking-sync", 0.8}, {"allocation-in-loop", 0.8}, {"host-starved", 1.7}, {straggler_rule, 1.7}}},
      {"host-starved",
       detect_host_starved,
       {{"blocking-sync", 0.6},
        {"allocation-in-loop", 0.6},
        {"launch-bound", 0.6},
        {"host-conversion", 0.6}}},
      {"exposed-communication", detect_exposed_communication},
      {bound_rule, detect_transfer_bound}};
  return all;
}

const Rule& rule_called(std::string_view id) {
  return *std::ranges::find(rules(), id, &Rule::id);
}

const FormTraits& traits_of(Form form) {
  // The three values of FormTraits::uncertainty.
  constexpr double measured = 0.15;
  constexpr double profiled = 0.25;
  constexpr double guessed = 0.4;
  static constexpr std::array<FormTraits, form_count> all{{
      {"keep-on-device", measured, true},
      {"return-when-changed", measured},
      {"pass-on-device", profiled},
      {"skip-downloads", measured},
      {"keep-both-ways", measured, false, false, 0.25},
      {"upload-once", measured, true},
      {"skip-uploads", measured},
      {"restore-on-device", profiled},
      {"cast-on-device", guessed},
      {"keep-contiguous", guessed},
      {"gather-rows", guessed, true},
      {"contiguous-layout", profiled},
      {"pack-copies", profiled, true},
      {"merge-copies", profiled},
      {"larger-chunks", profiled, false, false, 0.5},
      {"keep-pool", measured},
      {"reuse-memory", measured},
      {"reuse-memory-without-wait", measured},
      {"keep-lookups", measured, true},
      {"keep-answers", measured},
      {"prefetch", guessed},
      {"keep-pages", guessed},
      {"pin", profiled},
      {"pin-without-waiting", profiled},
      {"pin-one-buffer", profiled, false, false, 0.5},
      {"mend-link", profiled, false, true},
      {"join-streams", profiled},
      {"part-threads", profiled},
      {"drop-idle-waits", measured, true},
      {"read-timers-later", measured, false, false, 0.9},
      {"drop-waits", measured},
      {"read-less-often", measured},
      {"deal-jobs", profiled, false, false, 0.5},
      {"split-jobs", profiled, false, false, 0.5},
      {"send-ahead", profiled, false, false, 0.5},
      {"stream-for-each-engine", profiled, false, false, 0.9},
      {"graph", guessed, false, false, 0.2},
      {"load-ahead", guessed},
      {"host-pauses", 0, false, true},
      {"catch-up", measured},
      {"hide-communication", 0, false, true},
      {"halve-bytes", 0, false, true},
  }};
  return all.at(static_cast<std::size_t>(form));
}

}  // namespace copyscope
