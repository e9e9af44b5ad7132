#include "engine/prediction/advice/rule.h"

namespace copyscope {

const std::vector<Rule>& rules() {
  static const std::vector<Rule> all{
      {"repeated-transfer", fix_repeated_transfer},
      {"strided-copy", fix_strided_copy},
      {"small-copies", fix_small_copies, {{"strided-copy", 0.6}, {"blocking-sync", 0.9}}},
      {"allocation-in-loop", fix_allocation_in_loop},
      {"page-faults", fix_page_faults},
      {"pageable-memory",
       fix_pageable_memory,
       {{"repeated-transfer", 0.6}, {"strided-copy", 0.6}, {"small-copies", 0.6}}},
      {"slow-link", fix_slow_link},
      {"default-stream", fix_default_stream},
      {"blocking-sync", fix_blocking_sync, {{"allocation-in-loop", 0.8}, {"default-stream", 0.8}}},
      {"no-overlap",
       fix_no_overlap,
       {{"repeated-transfer", 0.25},
        {"strided-copy", 0.25},
        {"small-copies", 0.25},
        {"allocation-in-loop", 0.25},
        {"pageable-memory", 0.25},
        {"blocking-sync", 0.6}}},
      {"host-starved", fix_host_starved, {{"blocking-sync", 0.6}, {"allocation-in-loop", 0.6}}},
      {bound_rule, fix_transfer_bound}};
  return all;
}

}  // namespace copyscope
