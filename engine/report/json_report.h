#pragma once

#include "engine/session/session.h"

namespace copyscope {

/// What `run --json` and `report --json` print. docs/command-line.md gives the format, which scripts rely on.
std::string json_report(const Session& session, std::optional<RunIndex> only = {});

}  // namespace copyscope
