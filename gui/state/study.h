// What is worked out once for a run and a subject, and then shared by every view and picture. It takes time
// in proportion to the events, so the window does it in a Job.
#pragma once

#include "engine/app/session/trace_run.h"
#include "profiling/analysis/tracks.h"

namespace copyscope {

struct Study {
  std::shared_ptr<const Structure> structure;
  Run run;    ///< As with_structure gives it.
  Run focus;  ///< With the totals that its verdict is about.
};

/// Of the only run of `alone`, whose events `lanes` holds. Throws an Error if it lacks the subject.
Study study_run(const Sweep& alone, const std::shared_ptr<const LaneIndex>& lanes,
                const Subject& subject = {}, const Task& task = {});
/// Gives nothing for the whole run with no chosen rank, or for a subject that the run lacks.
std::optional<Study> study_part(const Sweep& alone, const std::shared_ptr<const LaneIndex>& lanes,
                                const Subject& subject, const Task& task = {});

struct LoadedRun {
  std::shared_ptr<const LaneIndex> lanes{};
  std::optional<Study> whole{};
  std::optional<Study> part{};
};

/// Unpacks and studies the only run of `alone`, which must have a trace.
LoadedRun load_run(const Sweep& alone, const Subject& subject = {}, const Task& task = {});

/// The caveat of a comparison whose second run lacks the first one's subject.
std::string missing_subject_text(const Subject& subject);

}  // namespace copyscope
