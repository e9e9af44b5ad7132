// One operation as the CUDA that the executor would call for it.
#pragma once

#include "engine/experiment/code/listing.h"
#include "engine/experiment/format/plan.h"

namespace copyscope {

/// As expressions. They stand in for the operation's own offsets, size and stream.
struct Operands {
  std::string source;
  std::string target;
  std::string bytes;
  std::string stream;
  std::string stager{};  ///< For a staged copy.
};

Listing action_code(const Plan& frame, const Op& op, const Operands& operands);

}  // namespace copyscope
