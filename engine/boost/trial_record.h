// What `copyscope try` and the library tell each other about one run of a program. It lies in a file that
// every process of the run maps, so it is complete however they end.
#pragma once

#include <array>
#include <atomic>

#include "profiling/base/units.h"

namespace copyscope::boosting {

/// This names the file. Without it there is no trial.
constexpr const char* trial_variable = "COPYSCOPE_BOOST_TRIAL";

struct TrialRecord {
  /// A thousand iterations give a steady median.
  static constexpr std::size_t most_marks = 1000;

  /// The start of an iteration, which is known by its first launch.
  struct Mark {
    std::int64_t launches_before = 0;
    // The library fills these in when that launch returns.
    Nanoseconds time = 0;
    std::int64_t waits_before = 0;
  };

  // These are set before the run.
  bool hashes_downloads = false;
  /// A free of a block that is kept neither waits nor clears it. This can change a program's results.
  bool drops_wait_of_free = false;
  std::size_t mark_count = 0;
  std::array<Mark, most_marks> marks{};  ///< In order.

  /// When the first and the last call that we saw returned, on the steady clock, which all processes share.
  std::atomic<Nanoseconds> first_return = 0;
  std::atomic<Nanoseconds> last_return = 0;
  std::atomic<std::int64_t> launches = 0;
  std::atomic<std::int64_t> waits = 0;  ///< Calls in which the host waits for the GPU.
  /// This is a sum of hashes, because threads and streams may finish their downloads in any order.
  std::atomic<std::uint64_t> download_hash = 0;
  std::atomic<Bytes> downloaded_bytes = 0;
};

}  // namespace copyscope::boosting
