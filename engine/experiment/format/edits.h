// The changes that the composer makes to an experiment. Paths must lead to a step, or for an insertion to a
// position in a list.
#pragma once

#include "engine/experiment/format/experiment.h"

namespace copyscope {

/// Null if the path leads nowhere.
const Step* find_step(const Experiment& experiment, const StepPath& path);
Step& step_at(Experiment& experiment, const StepPath& path);

/// A step that works as it is where the buffers allow, and that carries on from the steps before `position`.
Step suggested_step(const Experiment& experiment, StepKind kind, const StepPath& position);

/// Puts the step, or all the steps of its list, into a new block. Returns the block's path.
StepPath wrap_in_block(Experiment& experiment, const StepPath& path, StepKind block, bool with_neighbours);
/// Replaces a block by its steps.
void unwrap_block(Experiment& experiment, const StepPath& path);
/// Returns the copy's path. A variant's copy gets a name of its own.
StepPath duplicate_step(Experiment& experiment, const StepPath& path);
/// Adds a variant with no steps, or with those of the variant that `like` lies in, or else of the last one.
/// If there were no variants, the steps so far become the first. Returns its path.
StepPath add_variant(Experiment& experiment, const StepPath& like, bool as_a_copy,
                     const std::string& name = "Changed");
/// Adds a buffer that is like another, but in this memory. Returns its name.
std::string add_buffer_like(Experiment& experiment, std::string_view model, const std::string& memory);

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
/// Makes the steps that use the buffer `old` use the one called `name`.
void replace_buffer(std::vector<Step>& steps, std::string_view old, const std::string& name);

/// Experiments to start from. Each has a name and a description.
std::vector<Experiment> starting_patterns();
/// What File > New starts with: one upload.
Experiment starter_experiment();

}  // namespace copyscope
