// Builds generated programs with the host's C++ compiler, and runs them on tests/stand_ins/cuda.
#pragma once

#include "engine/experiment/code/listing.h"

namespace copyscope {

/// Returns the log of each. They are built as one file, which is far quicker. Throws if that fails.
std::vector<std::vector<std::string>> run_on_stand_in(const std::vector<Listing>& programs);

}  // namespace copyscope
