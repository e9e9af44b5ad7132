// What the readers of other tools' traces, and of our own recordings, have in common.
#pragma once

#include <algorithm>
#include <filesystem>

#include "profiling/base/task.h"
#include "profiling/trace/builder.h"
#include "profiling/trace/diagnostic.h"

namespace copyscope {

/// A time after this one, in nanoseconds since 1970, is a date. Smaller ones count from a machine's or a
/// capture's start.
constexpr Nanoseconds start_of_2010 = 1'262'304'000 * second;

/// What a reader tells of one file, beyond its events.
struct FileNotes {
  bool cut_short = false;
  /// What the file says must be added to its times. A file that is cut short may have lost it.
  std::optional<Nanoseconds> base_time{};
  std::int64_t ranks_in_job = 0;  ///< 0 if the file does not say.
};

/// What is known of one file, or of all the files of a job, beyond the events.
struct ImportFacts {
  std::vector<Diagnostic> diagnostics{};
  Nanoseconds epoch = 0;   ///< When it began, by the real-time clock. 0 if that is unknown.
  int copy_engines = 0;    ///< The fewest that any of its GPUs is said to have. 0 if that is unknown.
  bool simulated = false;  ///< It is our own export of a simulated run.

  /// The ranks of a job often have the same thing to say, which is said once.
  void remark(const Diagnostic& diagnostic) {
    if (std::ranges::find(diagnostics, diagnostic) == diagnostics.end()) diagnostics.push_back(diagnostic);
  }
  void note_copy_engines(std::int64_t count) {
    constexpr std::int64_t most_believed = 64;
    if (count > 0 && count <= most_believed && (copy_engines == 0 || count < copy_engines))
      copy_engines = static_cast<int>(count);
  }
  void note_time(Nanoseconds real_time) { epoch = epoch == 0 ? real_time : std::min(epoch, real_time); }

  void add(const ImportFacts& other) {
    for (const Diagnostic& each : other.diagnostics) remark(each);
    note_copy_engines(other.copy_engines);
    if (other.epoch != 0) note_time(other.epoch);
    simulated = simulated || other.simulated;
  }
};

/// What a reader reads one file into.
struct Import : ImportFacts {
  TraceBuilder builder;
};

}  // namespace copyscope
