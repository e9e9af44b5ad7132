// Experiments to and from YAML.
#pragma once

#include "engine/experiment/format/experiment.h"

namespace copyscope {

/// Reads the structure; the values are left for check_experiment. `file` names the text in messages.
/// Throws an ExperimentError.
Experiment read_experiment(const std::string& yaml, std::string_view file);

/// Text that read_experiment turns back into an equal experiment.
std::string write_experiment(const Experiment& experiment);

}  // namespace copyscope
