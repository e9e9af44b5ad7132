// The changes that the composer makes to an experiment. Paths must lead to a step, or for an insertion to a
// position in a list.
#pragma once

#include "engine/experiment/format/experiment.h"

namespace copyscope {

/// Null if the path leads nowhere.
const Step* find_step(const Experiment& experiment, const StepPath& path);
Step& step_at(Experiment& experiment, const StepPath& path);

/// A step that works as it is where the buffers allow, and that carries on from the steps so far.
Step suggested_step(const Experiment& experiment, StepKind kind);

void insert_step(Experiment& experiment, const StepPath& position, Step step);
Step remove_step(Experiment& experiment, const StepPath& path);
/// `position` is counted before the step is taken out. Returns the step's new path; a block that would move
/// into itself stays where it is.
StepPath move_step(Experiment& experiment, const StepPath& path, StepPath position);
/// Where one move up or down takes a step: past a neighbour, into a neighbouring block, or out of its own.
std::optional<StepPath> next_position(const Experiment& experiment, const StepPath& path, bool down);

/// Whether it is still within the limits on steps, nesting, parameters and buffers.
bool fits_in_a_file(const Experiment& experiment);

bool uses_parameter(Experiment experiment, std::string_view name);

void add_parameter(Experiment& experiment);
void add_buffer(Experiment& experiment);
/// These change every use of the old name too. They throw an Error if the name is taken or not valid.
void rename_parameter(Experiment& experiment, std::size_t index, const std::string& name);
void rename_buffer(Experiment& experiment, std::size_t index, const std::string& name);

/// What File > New starts with: one upload.
Experiment starter_experiment();

}  // namespace copyscope
