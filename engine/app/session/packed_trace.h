// A trace as a session keeps it, in memory and in its file: compressed, and unpacked when its run is opened.
#pragma once

#include "profiling/base/task.h"
#include "profiling/trace/trace.h"

namespace copyscope {

/// Up to events_in_block values of one column. docs/session-format.md gives the encoding.
struct ColumnBlock {
  std::string column;
  std::int64_t first_event = 0;
  std::string data;
};

constexpr std::int64_t events_in_block = 1 << 17;

struct PackedTrace {
  TraceTables tables;
  std::int64_t events = 0;
  std::int64_t details = 0;
  std::vector<ColumnBlock> blocks;
};

PackedTrace pack_trace(const Trace& trace, const Task& task = {});
/// Throws an Error if the blocks are damaged or some are missing.
Trace unpack_trace(const PackedTrace& packed, const Task& task = {});

}  // namespace copyscope
