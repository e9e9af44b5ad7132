#pragma once

#include "profiling/inject/graph_watch.h"
#include "profiling/inject/stacks.h"
#include "profiling/inject/transfer_watch.h"

namespace copyscope {

/// What is wanted of every call, and not only of a sample.
struct WantedOfAll {
  bool arguments = false;
  bool stacks = false;
  bool hashes = false;
};

/// Spools what CUPTI's records lack: the lines and addresses of calls, and what they do to the data. It must
/// never be destroyed. Any thread may call it.
class CallWatch {
 public:
  /// `has_partners` says that the process is one of several ranks. Its pauses would hold up the whole job, so
  /// it opens no windows.
  CallWatch(SpoolWriter& spool, std::uint32_t process, WantedOfAll wanted, bool has_partners);

  /// `is_recorded` says whether the gate is open.
  void on_call(const CallInProgress& call, bool is_recorded, Nanoseconds now);
  /// Whether any call that issues work before that time might be looked at.
  bool looks_before(Nanoseconds time);
  /// Call this once CUPTI has started.
  void start();
  /// Call this before CUPTI is flushed for the last time. `end` is that of the recording.
  void finish(Nanoseconds end);

 private:
  /// Null if the driver cannot be asked about memory.
  TransferWatch* transfers();
  bool is_sampled(const CallInProgress& call, Nanoseconds now);
  void look_at(const CallInProgress& call, bool in_sample, Nanoseconds start);
  /// Spools the buffers that a kernel, a batch or a graph is given. For a kernel it also returns them.
  Addresses add_addresses(const CallInProgress& call);
  void note_graph_return(bool is_recorded, Nanoseconds now);
  void add_arguments(const CallInProgress& call);
  void add_sighting(const CallInProgress& call, const TransferWatch::Sighting& seen);
  void add_detail(std::uint32_t correlation, Detail key, std::int64_t value);
  void add_address(std::uint32_t correlation, Detail key, const void* address);
  void add_overhead(std::string_view name, const std::optional<Interval>& time);

  SpoolWriter& spool_;
  std::uint32_t process_;
  WantedOfAll wanted_;
  bool has_partners_;
  Nanoseconds start_;
  StackTaker stacks_;
  std::once_flag transfers_made_;
  std::atomic<TransferWatch*> transfers_ = nullptr;
  std::atomic<Nanoseconds> rests_until_ = 0;
  std::atomic<int> allocations_ = 0;
  GraphWatch graphs_;
  std::mutex looks_mutex_;
  LookSchedule looks_;
};

}  // namespace copyscope
