// A job's ranks and collectives, and a run's kernels, in words and tables.
#pragma once

#include "engine/app/report/text_table.h"
#include "engine/app/session/session.h"
#include "profiling/analysis/breakdown.h"

namespace copyscope {

/// Null unless the run has been studied, and has several ranks.
const JobSummary* job_of(const Run& run);

/// "rank 3", "ranks 3, 4 and 9", "ranks 8, 9, 10 and 5 more"
std::string list_of_ranks(const std::vector<std::string>& titles);

/// Whose GPU it is: "GPU 2 (rank 2)", "GPU 0 (ranks 0 and 1)". Outside a job it is "GPU 2".
std::string device_title(const Run& run, std::uint32_t device);
std::string device_title(const std::vector<Rank>& ranks, std::uint32_t device);

/// What the ranks do together, as the end of a sentence: "for 70% of it rank 0 waits for rank 1". It is empty
/// if communication is not what takes the time.
std::string job_verdict(const Run& run);

/// "Rank 1 holds the job up in 12 of 12 iterations: 1–12." Empty if there is no straggler, or no loop.
std::string lateness_text(const JobSummary& job);
/// The time that the ranks' shares are of: "the loop's 332 ms".
std::string measured_time_text(const JobSummary& job);

/// A heading, and a row for each of these positions among the ranks. Times are shares of
/// JobSummary::measured.
std::vector<TextRow> rank_rows(const JobSummary& job, const std::vector<std::size_t>& ranks);

std::vector<TextRow> collective_rows(const JobSummary& job);
constexpr const char* collective_alignment = "llrrrrr";

/// The first column has the whole names.
std::vector<TextRow> kernel_rows(const std::vector<KernelTotals>& kernels, const char* heading);
constexpr const char* kernel_alignment = "lrrrrr";

/// Each is a short table for a terminal, and empty where it would say nothing.
std::string rank_report(const Run& run);
std::string collective_report(const Run& run);
std::string kernel_report(const Run& run);

}  // namespace copyscope
