// What must be true of the selection whenever a view can look at it.
#pragma once

#include "gui/state/selection.h"
#include "profiling/analysis/program_summary.h"

namespace copyscope {

/// Says what is wrong with the selection. It is empty if nothing is.
inline std::string selection_fault(const Session& session, const Selection& selection) {
  const auto exists = [&](RunIndex index) {
    return index.sweep < session.sweeps.size() && index.run < session.sweeps[index.sweep].runs.size();
  };
  if (selection.index() && !exists(*selection.index())) return "the run on show is not in the session";
  if (selection.lanes() && !selection.index()) return "there is a timeline, but no run";
  if (selection.lanes(1) && !selection.other()) return "there is a second timeline, but no second run";
  if (const std::optional<RunIndex>& other = selection.other_index()) {
    if (!exists(*other) || !selection.other() ||
        selection.other()->runs.front().trace != session.run(*other).trace)
      return "the second run is not the one that its index names";
  }
  if (const std::optional<Pick>& pick = selection.pick()) {
    const std::shared_ptr<const LaneIndex>& lanes = selection.lanes(pick->side);
    if (!lanes || (pick->item.event != none && pick->item.event >= lanes->trace.size()))
      return "the selected event is not in its timeline";
  }
  if ((selection.range() || selection.subject() != Subject()) && !selection.lanes())
    return "there is a range, but no timeline";
  if (const std::optional<IterationIndex>& shown = selection.iteration()) {
    const ProgramSummary* program = selection.program();
    if (program == nullptr || shown->loop >= program->loops.size() ||
        shown->iteration >= program->loops[shown->loop].iterations())
      return "the iteration on show is not in the run";
  }
  return "";
}

/// Calls `look` at each signal after which views read the selection, for as long as `listener` lives.
inline void on_each_change(Selection& selection, QObject* listener, const std::function<void()>& look) {
  for (const auto signal : {&Selection::run_changed, &Selection::limit_changed, &Selection::other_changed,
                            &Selection::pick_changed, &Selection::range_changed,
                            &Selection::other_limit_changed, &Selection::iteration_changed})
    QObject::connect(&selection, signal, listener, look);
  QObject::connect(&selection, &Selection::lanes_changed, listener, look);
}

}  // namespace copyscope
