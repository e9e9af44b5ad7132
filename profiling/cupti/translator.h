#pragma once

#include <atomic>
#include <string>
#include <unordered_map>

#include "profiling/cupti/records.h"
#include "profiling/spool/writer.h"
#include "profiling/trace/builder.h"

namespace copyscope {

/// The timed launches of graphs that were traced as wholes. Any thread may read it.
struct GraphTally {
  std::atomic<std::int64_t> launches = 0;
  std::atomic<Nanoseconds> time = 0;
};

/// Turns CUPTI's activity records into spool records. Needs no GPU. For one thread at a time.
class ActivityTranslator {
 public:
  ActivityTranslator(SpoolWriter& spool, std::uint32_t process) : spool_(spool), process_(process) {}

  void translate(const CUpti_Activity& activity);
  /// Passes on only the records that `wanted` accepts. At first there are none.
  void keep(std::function<bool(const Record&)> wanted) { wanted_ = std::move(wanted); }

  /// Adds this to every time that CUPTI gives.
  void shift_times(Nanoseconds by) { time_shift_ = by; }
  const GraphTally& graphs() const { return graphs_; }

 private:
  template <class Activity>
  Record gpu_record(const Activity& activity, EventKind kind) const;
  void emit(Record record);
  void add_migration(const MigrationActivity& counter);
  void add_call(const CUpti_ActivityAPI& call);
  void add_allocation(const AllocationActivity& memory);
  void add_link(const CallLink& link, std::uint64_t time);
  void add_stream(std::uint32_t stream, StreamOrder order);
  void add_wait(const WaitActivity& wait);
  void add_overhead(const CUpti_ActivityOverhead3& overhead);
  std::uint32_t kernel_name(const char* mangled);

  SpoolWriter& spool_;
  std::uint32_t process_;
  Nanoseconds time_shift_ = 0;
  GraphTally graphs_;
  std::function<bool(const Record&)> wanted_;
  std::unordered_map<std::uint32_t, std::uint32_t> call_names_;
  std::map<std::string, std::uint32_t, std::less<>> kernel_names_;
};

}  // namespace copyscope
