// What both ends of a remote recording or trial must read alike.
#pragma once

#include "engine/app/use_cases/record_program.h"
#include "engine/app/use_cases/trial_run.h"
#include "engine/experiment/protocol/json.h"

namespace copyscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordRequest, command, name, directory, delay, duration, range, arguments,
                                   stacks, hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrialProgram, command, directory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BoostSetting, fixes, drops_wait_of_free)
// One run needs no more of the plan than this.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrialPlan, launches_before_iterations, launches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrialRun, exit_code, time, iteration, download_hash, downloaded_bytes)

}  // namespace copyscope
