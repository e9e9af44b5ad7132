// Labelled figures about a run, for the terminal and the window's side panel.
#pragma once

#include "engine/session/session.h"

namespace copyscope {

struct Fact {
  std::string label;
  std::string value;
  EventId link = none;  ///< The event that the value names.
};

/// The totals of a run's trace.
std::vector<Fact> run_facts(const Run& run);

}  // namespace copyscope
