#pragma once

#include "engine/experiment/code/listing.h"
#include "engine/experiment/format/check.h"

namespace copyscope {

/// The second line of every generated program starts with this.
constexpr std::string_view code_signature = "// Written by Copyscope.";

/// One run of an experiment as a stand-alone CUDA program, which times its steps as the worker does.
Listing cuda_code(const CheckedExperiment& experiment, std::size_t run);

/// The run of that name, or else the first.
std::size_t run_named(const CheckedExperiment& experiment, std::string_view name);

}  // namespace copyscope
