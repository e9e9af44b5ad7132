// In a job, each panel says whose its figures are.
#pragma once

#include "engine/app/report/job_report.h"

namespace copyscope {

/// "rank 3", for the rank that a run's verdict and findings are about. Empty outside a job.
inline std::string lead_of(const Run* run) {
  const JobSummary* job = run == nullptr ? nullptr : job_of(*run);
  return job == nullptr ? "" : list_of_ranks({job->ranks[job->lead].title});
}

/// The same for figures that are of all of that rank's process, which may be several ranks.
inline std::string lead_process_of(const Run* run) {
  const JobSummary* job = run == nullptr ? nullptr : job_of(*run);
  if (job == nullptr) return "";
  std::vector<std::string> titles;
  for (const Rank& rank : job->ranks) {
    if (rank.process == job->ranks[job->lead].process) titles.push_back(rank.title);
  }
  return list_of_ranks(titles);
}

}  // namespace copyscope
