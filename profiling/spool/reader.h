#pragma once

#include <functional>
#include <unordered_map>

#include "profiling/spool/block.h"
#include "profiling/spool/record.h"
#include "profiling/spool/site.h"
#include "profiling/trace/builder.h"

namespace copyscope {

/// Feeds the blocks of one spool to a builder.
class SpoolReader {
 public:
  /// Turns a stack into the name of its call site.
  using NameSite = std::function<NamedSite(std::string_view stack, bool allocates)>;

  /// With `name_site`, it reads the spool of one process of a recorded program.
  explicit SpoolReader(TraceBuilder& builder, NameSite name_site = {})
      : builder_(builder), name_site_(std::move(name_site)) {}

  /// Takes a block of records or a name; messages are the caller's.
  void read(const Block& block);
  /// Those that never ended last as long as anything in this spool.
  void end_open_ranges();
  const std::map<ProcessStatus, std::string>& statuses() const { return statuses_; }
  /// For a recorded program's spool. A process writes its first record before it does anything else.
  bool has_records() const { return process_.has_value(); }
  /// Of the last device that it named. It is not above 0 if that is unknown.
  std::int64_t copy_engines() const { return copy_engines_; }

  /// The trace of all that was read since the last call. It leaves the builder empty.
  Trace take_trace();

 private:
  bool is_of_program() const { return name_site_ != nullptr; }
  void read(Record record);
  void read_of_program(const Record& record);
  void add_event(const Record& record);
  NameId name_in_trace(std::uint32_t name);

  TraceBuilder& builder_;
  NameSite name_site_;
  std::optional<std::uint32_t> process_;
  Nanoseconds latest_ = 0;
  std::int64_t copy_engines_ = 0;
  std::unordered_map<std::uint32_t, std::string> names_;  ///< These outlast a trace.
  std::map<Place, StreamOrder> stream_orders_;            ///< As do these.
  std::unordered_map<std::uint32_t, NameId> names_in_trace_;
  std::unordered_map<std::uint32_t, std::tuple<NameId, NameId, bool>>
      sites_;  ///< As NamedSite, for each stack.
  std::unordered_map<std::uint32_t, Record> open_ranges_;
  std::map<ProcessStatus, std::string> statuses_;
};

}  // namespace copyscope
