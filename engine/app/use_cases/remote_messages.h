// What both ends of a remote recording must read alike.
#pragma once

#include "engine/app/use_cases/record_program.h"
#include "engine/experiment/protocol/json.h"

namespace copyscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordRequest, command, name, directory, delay, duration, range, arguments,
                                   stacks, hash)

}  // namespace copyscope
