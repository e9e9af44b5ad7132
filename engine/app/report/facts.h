// Labelled figures about a run, for the terminal and the window's side panel.
#pragma once

#include "engine/app/session/session.h"

namespace copyscope {

struct Fact {
  std::string label;
  std::string value;
  EventId link = none;  ///< The event that the value names.
};

/// The totals of a trace, or of a part of it.
std::vector<Fact> totals_facts(const std::vector<DeviceTotals>& devices);

/// "Kernels alone", "Blocked in cudaFree".
std::string cause_title(const TimeShare& share);
/// A sentence for someone who is new to streams.
std::string cause_meaning(const TimeShare& share);

/// A budget's shares for showing: the calls that blocked the host for least are put together.
std::vector<TimeShare> shares_to_show(const TimeBudget& budget);
/// Those, each with its time and its percentage.
std::vector<Fact> budget_facts(const TimeBudget& budget);

}  // namespace copyscope
