// What the tests of jobs and of stragglers share.
#pragma once

#include "tests/support/advice.h"
#include "tests/support/made_job.h"

namespace copyscope {

inline Session session_of_job(const Trace& trace) {
  return {.sweeps = {{.name = "job",
                      .source = Source::Recorded,
                      .planned_runs = 1,
                      .runs = {run_of_trace("job", trace)}}}};
}

inline Run studied_job(const Trace& trace, const Subject& subject = {}) {
  Session session = session_of_job(trace);
  study_runs(session, subject);
  return session.run({});
}

inline double iteration_of(const Advisor& advisor) {
  return static_cast<double>(advisor.structure().lead().loops.at(0).time.median);
}

}  // namespace copyscope
