// Which other ranks of a job to replay beside the lead, and which of their calls.
#pragma once

#include "profiling/structure/structure.h"

namespace copyscope {

/// With the lead. The other ranks are taken to be like these.
constexpr std::size_t most_played_together = 8;

/// Another process that meets the lead in collectives.
class Partner {
 public:
  /// The structure must outlast it.
  Partner(const Structure& structure, const ProcessStructure& process);

  const ProcessStructure& process() const { return *process_; }
  /// The stretch in which it launches the collectives that the lead launches in `leads`.
  Interval matching(Interval leads) const;
  /// As Collectives::traced.
  Interval traced() const { return traced_; }

 private:
  Nanoseconds moment(Nanoseconds leads) const;

  const Structure* structure_;
  const ProcessStructure* process_;
  /// For each shared collective, the positions of the lead's call and of its own, in order.
  std::vector<std::pair<std::ptrdiff_t, std::ptrdiff_t>> calls_;
  /// Its trace has collectives from before the lead's trace begins, or from after that ends.
  bool begins_earlier_ = false;
  bool ends_later_ = false;
  Interval traced_ = all_time;
};

/// The first is as punctual as the middle rank is, and those that hold the job up most follow. There are none
/// if the lead meets no other process.
std::vector<Partner> partners_of_lead(const Structure& structure);

}  // namespace copyscope
