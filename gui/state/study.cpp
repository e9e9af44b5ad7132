#include "gui/state/study.h"

#include "engine/app/report/program_report.h"

namespace copyscope {

Study study_run(const Sweep& alone, const std::shared_ptr<const LaneIndex>& lanes, const Subject& subject,
                const Task& task) {
  auto structure =
      std::make_shared<const Structure>(std::shared_ptr<const Trace>(lanes, &lanes->trace), subject,
                                        lanes->explainer->dependencies(), task.part(0, 0.5));
  Run run = with_structure(alone, alone.runs.front(), *structure, lanes->explainer.get(), task.part(0.5, 1));
  Run focus = focus_of(run);
  return {std::move(structure), std::move(run), std::move(focus)};
}

std::optional<Study> study_part(const Sweep& alone, const std::shared_ptr<const LaneIndex>& lanes,
                                const Subject& subject, const Task& task) {
  if (subject == Subject()) return std::nullopt;
  try {
    return study_run(alone, lanes, subject, task);
  } catch (const Stopped&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

LoadedRun load_run(const Sweep& alone, const Subject& subject, const Task& task) {
  LoadedRun loaded{
      index_lanes(unpack_trace(*alone.runs.front().trace, task.part(0, 0.35)), task.part(0.35, 0.7))};
  loaded.whole = study_run(alone, loaded.lanes, {}, task.part(0.7, 0.9));
  loaded.part = study_part(alone, loaded.lanes, subject, task.part(0.9, 1));
  return loaded;
}

std::string missing_subject_text(const Subject& subject) {
  std::string lacks = subject.rank ? "no rank " + std::to_string(*subject.rank) : "";
  if (!subject.is_whole()) lacks += (lacks.empty() ? "nothing " : " or nothing ") + subject.text();
  return "B has " + lacks + ", so both runs are compared whole.";
}

}  // namespace copyscope
