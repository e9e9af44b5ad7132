#pragma once

#include <unordered_map>

#include "profiling/spool/block.h"
#include "profiling/spool/record.h"
#include "profiling/trace/builder.h"

namespace copyscope {

/// Turns the blocks of one spool into traces, one after another.
class SpoolReader {
 public:
  /// Takes a block of records or a name; messages are the caller's.
  void read(const Block& block);
  /// The trace of all that was read since the last call.
  Trace take_trace();

 private:
  void read(const Record& record);
  NameId name_in_trace(std::uint32_t name);

  TraceBuilder builder_;
  std::unordered_map<std::uint32_t, std::string> names_;  ///< These outlast a trace.
  std::map<Place, StreamOrder> stream_orders_;            ///< As do these.
  std::unordered_map<std::uint32_t, NameId> names_in_trace_;
};

}  // namespace copyscope
