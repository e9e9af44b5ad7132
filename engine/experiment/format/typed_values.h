// A parameter's values on one line, as they are typed into the composer or after --set:
//
//   4 MiB          1, 2, 4          64 KiB .. 256 MiB, x4          1 .. 8, +1
//
// YAML's own [1, 2, 4] and {from: 1, to: 8, step: 1} are read too.
#pragma once

#include "engine/experiment/format/experiment.h"

namespace copyscope {

/// Cuts at commas and semicolons. Throws an Error if a comma could be a decimal mark.
std::vector<std::string> split_list(std::string_view text);

/// Replaces the parameter's values. Throws an Error if the text is ambiguous; whether the values make sense
/// is for check_experiment to say.
void set_typed_values(Parameter& parameter, std::string_view typed);
std::string typed_values(const Parameter& parameter);

/// Applies "NAME=VALUES" to a parameter that the experiment has. Throws an Error.
void apply_setting(Experiment& experiment, std::string_view setting);

/// Throws an Error if a comma in a list could be part of a number, as in "65,536" or "1,5 MiB".
void require_plain_commas(std::string_view list);

}  // namespace copyscope
