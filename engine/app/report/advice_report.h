// Findings with their figures, for the terminal and the window.
#pragma once

#include <map>

#include "engine/app/report/finding_words.h"
#include "engine/app/session/session.h"

namespace copyscope {

using AdviceByRun = std::map<const Run*, Advice>;

/// What to say where there are no findings: that nothing is worth fixing, or why that cannot be told and what
/// to record next.
std::string no_findings_text(const Advice& advice);

/// "saves about 2.10 ms of each 4.80 ms iteration (44%), and 630 ms of 1.90 s in all"
std::string saving_text(const Advice& advice, const Finding& finding);
/// "8.00 ms, or 7.50 ms untraced"
std::string prediction_text(const Prediction& prediction);
/// "checked", "conditional", or "conditional, and you answered yes"
std::string safety_text(const Finding& finding);
/// "loop", "loop 2", "outside the loop" or, with no loops, "run"
std::string stage_text(const Advice& advice, const Finding& finding);
/// Empty if the trace has neither a range nor a call site there.
std::string place_text(const Finding& finding);
/// Its labelled parts after what happened: the question, the change, where, and so on.
std::vector<std::pair<std::string, std::string>> finding_parts(const Advice& advice, const Finding& finding);
/// What the predictions rest on, and what tracing did to the run.
std::string basis_text(const Advice& advice);
std::vector<std::string> advice_notes(const Advice& advice);

std::string advice_report(const Advice& advice);
/// The first finding in full, and what the next two would gain.
std::string short_advice_report(const Advice& advice);

}  // namespace copyscope
