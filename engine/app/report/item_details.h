// What there is to say of one thing on a timeline.
#pragma once

#include "engine/app/report/facts.h"
#include "profiling/analysis/tracks.h"

namespace copyscope {

struct ItemDetails {
  std::string title;    ///< "Upload · chunk 7"
  std::string meaning;  ///< A sentence, for what needs one.
  std::vector<Fact> facts;
};

ItemDetails item_details(const LaneIndex& index, const TimelineItem& item);

/// The text on an item's bar, from the fullest to the shortest. The long ones are made only for a `roomy`
/// bar.
std::vector<std::string> item_labels(const LaneIndex& index, const TimelineItem& item, bool roomy);

/// The same for the part of a collective in which it waits for the last rank.
std::vector<std::string> waiting_labels(const LaneIndex& index, EventId collective);
/// When a collective stopped waiting for the last rank, and began to move data.
Nanoseconds moving_from(const LaneIndex& index, EventId collective);

std::string event_title(const Trace& trace, EventId id);
/// To the nanosecond, as an event may be far shorter than the time before it.
std::string moment_text(Nanoseconds time);
/// "pinned → device"
std::string memory_text(const Event& copy);

}  // namespace copyscope
