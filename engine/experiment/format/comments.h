// Keeping the comments of an experiment's YAML, which the YAML library drops.
#pragma once

#include "engine/experiment/format/experiment.h"

namespace copyscope {

/// Gives each comment of `yaml` to the section, parameter, buffer or step that it stands above or beside, or
/// to the block or section that it ends. `experiment` must have been read from that text, and `sections` has
/// the line of each of its top-level keys.
void take_comments(const std::string& yaml, const std::map<std::string, Line>& sections,
                   Experiment& experiment);

/// `yaml` is the experiment as the writer emits it, with one line for each parameter, buffer and step.
std::string with_comments(const std::string& yaml, Experiment experiment);

/// Without its description, explanation and comments, none of which changes a run.
Experiment without_words(Experiment experiment);
/// Whether they have the same steps and buffers, whatever their comments and parameters are.
bool has_same_work(const Experiment& a, const Experiment& b);

}  // namespace copyscope
