// Writes the traces of a made-up job, each of whose ranks is a MadeProgram on a GPU that it calls 0.
#pragma once

#include "profiling/formats/join_ranks.h"
#include "tests/support/made_program.h"

namespace copyscope {

class MadeJob {
 public:
  explicit MadeJob(std::size_t count) : ranks(count), clocks(count) {
    for (std::size_t i = 0; i < count; ++i)
      ranks[i].builder().name_host(0, none, rank_name(static_cast<std::int64_t>(i)));
  }

  std::vector<MadeProgram> ranks;
  std::vector<Nanoseconds> clocks;  ///< How far each rank's clock is ahead.
  bool names_groups = true;

  /// Puts so many ranks on each machine, and gives each a GPU with a UUID.
  void identify(std::size_t on_each_machine) {
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      ranks[i].builder().identify({}, "machine " + std::to_string(i / on_each_machine));
      ranks[i].builder().identify({.device = 0}, "gpu " + std::to_string(i));
    }
  }

  /// An all-reduce of 40 MB among `count` ranks from `first` on, or among all. It ends `moving` after the
  /// last of them is ready.
  void all_reduce(Nanoseconds moving, std::uint32_t stream = MadeProgram::legacy, std::size_t first = 0,
                  std::size_t count = 0) {
    if (count == 0) count = ranks.size();
    Nanoseconds last = 0;
    for (std::size_t i = first; i < first + count; ++i) last = std::max(last, ranks[i].ready_in(stream));
    const Event kernel{.end = last + moving,
                       .bytes = names_groups ? 40'000'000 : unknown_bytes,
                       .group_size = names_groups ? static_cast<std::uint32_t>(count) : 0};
    for (std::size_t i = first; i < first + count; ++i)
      ranks[i].collective(kernel, "ncclDevKernel_AllReduce_Sum_f32_RING_LL",
                          names_groups ? std::to_string(first) + '+' + std::to_string(count) : "", stream);
  }

  std::vector<RankTrace> traces() && {
    std::vector<RankTrace> all;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      auto [tables, events, details] = std::move(ranks[i]).finish().take_apart();
      tables.origin = start_of_2010 + second + clocks[i];
      all.push_back(
          {"rank" + std::to_string(i), Trace(std::move(tables), std::move(events), std::move(details))});
    }
    return all;
  }

  Trace finish() && {
    ImportFacts facts;
    return join_ranks(std::move(*this).traces(), facts);
  }
};

/// In each iteration every rank does `body`, and then an all-reduce of a millisecond, a short kernel and a
/// wait.
template <class Body>
MadeJob made_training(std::size_t ranks, int iterations, const Body& body) {
  MadeJob job(ranks);
  for (int i = 0; i < iterations; ++i) {
    for (std::size_t rank = 0; rank < ranks; ++rank) body(job.ranks[rank], rank, i);
    job.all_reduce(millisecond);
    for (MadeProgram& rank : job.ranks) {
      rank.kernel("update", 100 * microsecond);
      rank.copy(EventKind::Download, 4, MemoryKind::Pinned);
    }
  }
  return job;
}

/// A step of 5 ms in kernels, before which `late` loads its data for 10 ms longer than the others do.
inline MadeJob job_with_late_rank(std::size_t ranks, std::size_t late, int iterations = 12) {
  return made_training(ranks, iterations, [late](MadeProgram& program, std::size_t rank, int /*iteration*/) {
    program.pause((rank == late ? 11 : 1) * millisecond);
    program.kernel("forward", 2 * millisecond);
    program.kernel("backward", 3 * millisecond);
  });
}

}  // namespace copyscope
