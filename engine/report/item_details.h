// What there is to say of one thing on a timeline.
#pragma once

#include "engine/report/facts.h"
#include "profiling/analysis/lanes.h"

namespace copyscope {

struct ItemDetails {
  std::string title;  ///< "Upload · chunk 7"
  std::vector<Fact> facts;
};

ItemDetails item_details(const Trace& trace, const TimelineItem& item);

/// The text on an item's bar, from the fullest to the shortest.
std::vector<std::string> item_labels(const Trace& trace, const TimelineItem& item);

}  // namespace copyscope
