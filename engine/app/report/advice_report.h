// Findings in words, for the terminal and the window.
#pragma once

#include <map>

#include "engine/app/session/session.h"
#include "engine/prediction/advice/advisor.h"

namespace copyscope {

using AdviceByRun = std::map<const Run*, Advice>;

constexpr const char* nothing_to_fix =
    "Nothing worth fixing: none of the fixes that Copyscope knows would save a noticeable share of the time.";

/// "saves about 8.00 ms of 16.0 ms (50%)"
std::string saving_text(const Advice& advice, const Finding& finding);
/// "8.00 ms, or 7.50 ms untraced; replay error 0.2%"
std::string prediction_text(const Advice& advice, const Prediction& prediction);
/// Empty if the trace has neither a range nor a call site there.
std::string place_text(const Finding& finding);
/// Its labelled parts after what happened: the change, where, what it assumes and so on.
std::vector<std::pair<std::string, std::string>> finding_parts(const Advice& advice, const Finding& finding);

/// What the predictions rest on, and what tracing did to the run.
std::string basis_text(const Advice& advice);

std::string advice_report(const Advice& advice);

}  // namespace copyscope
