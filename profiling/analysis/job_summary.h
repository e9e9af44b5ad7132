// Where each rank's time went, and what the job's collectives did: all that the reports and the Ranks tab
// need, without the trace.
#pragma once

#include "profiling/structure/structure.h"

namespace copyscope {

/// Each moment counts once, for the first of these that the rank's GPU work was doing. They add up to the
/// time that is measured.
struct RankTime {
  Nanoseconds compute = 0;
  Nanoseconds communication = 0;  ///< Moving data.
  Nanoseconds waiting = 0;        ///< In a collective, for the last rank.
  Nanoseconds transfers = 0;      ///< Copies of any kind, and memsets.
  Nanoseconds idle = 0;

  Nanoseconds total() const { return compute + communication + waiting + transfers + idle; }
};

/// One rank in one column of the heat map.
struct RankCell {
  Nanoseconds held_up = 0;  ///< As Lateness::held_up.
  Nanoseconds waited = 0;   ///< For others, with compute beside it or not.
  Nanoseconds compute = 0;
};

struct RankSummary : Rank {
  RankTime time{};
  Nanoseconds hidden_communication = 0;  ///< Moving data beside compute.
  Nanoseconds hidden_waiting = 0;
  Lateness lateness{};
  bool is_partly_traced = false;  ///< Its trace lacks over a tenth of the job's.
  std::vector<RankCell> cells{};  ///< One for each of JobSummary::columns.
};

/// The collectives of one operation and group. Times are those of one rank, on average.
struct CollectiveTotals {
  std::string operation{};
  std::string group{};          ///< Empty if the trace does not have it.
  std::int64_t group_size = 0;  ///< As it is stated, or else as many as met. 0 if that is unknown.
  std::int64_t count = 0;
  std::optional<Bytes> bytes{};
  Nanoseconds moving = 0;  ///< Where `waiting` is unknown, this holds it too.
  std::optional<Nanoseconds> waiting{};

  /// In GB/s, as nccl-tests give it. Where `waiting` is unknown, the true figure is at least this.
  std::optional<double> bus_bandwidth() const;
};

/// One column of the heat map.
struct JobColumn {
  Interval time{};
  std::size_t first = 0;  ///< The first of its iterations or collectives, from 0.
  std::size_t count = 1;  ///< A long loop has several in each column.
};

struct JobSummary {
  enum class ColumnKind : std::uint8_t { Iterations, Collectives, Whole };

  /// What the times are of: the main loop after its warm-up, or else the work. Where some ranks were traced
  /// for only a part of that, it is the part that all have.
  Interval measured{};
  std::vector<RankSummary> ranks{};
  std::size_t lead = 0;  ///< The position of the rank that the verdict and the findings are about.
  std::optional<std::size_t> straggler{};
  std::vector<std::size_t> late{};  ///< It, and the ranks that are about as late.
  /// The iterations, from 0, in which the straggler held the others up for over a twentieth of the usual
  /// time.
  std::vector<std::size_t> late_iterations{};
  std::vector<CollectiveTotals> collectives{};  ///< The most time first.
  bool knows_waiting = false;                   ///< Some collectives were matched across ranks.
  bool lacks_ranks = false;  ///< So what counts as moving data may be waiting for a rank that is not here.
  ColumnKind column_kind = ColumnKind::Whole;
  std::vector<JobColumn> columns{};  ///< Iterations include the warm-up.

  bool knows_moving() const { return knows_waiting && !lacks_ranks; }
  bool is_partly_traced() const { return std::ranges::any_of(ranks, &RankSummary::is_partly_traced); }
  /// Whether it is more than one rank's.
  bool is_job() const { return ranks.size() > 1; }
};

/// `loop` is the lead process's main loop, if the verdict is about one.
JobSummary summarize_job(const Structure& structure, Interval measured, const Loop* loop);

}  // namespace copyscope
