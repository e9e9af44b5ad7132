// A run in words, for the window, the pictures and the terminal.
#pragma once

#include "engine/app/session/session.h"

namespace copyscope {

/// The one sentence that says what held the run back.
std::string verdict(const Run& run);

struct Headline {
  std::string value;    ///< "16.0 ms"
  std::string caption;  ///< "end to end, ±1%"
  std::string meaning;  ///< A sentence on how it was got.
  bool bad = false;
};

std::vector<Headline> headlines(const Sweep& sweep, const Run& whole);

/// How a run stands in its sweep: "2.1× as long as the fastest". Empty if there is nothing to compare.
std::string standing(const Sweep& sweep, std::size_t run);

/// Whether the traced pass is far enough from the untraced time to mention.
bool is_slowed_by_tracing(const Run& run);
/// How far the traced pass, which the timeline shows, is from the untraced time. Empty if there was none.
std::string tracing_note(const Run& run);

/// "±0.4%"
std::string format_spread(const Timing& time);

}  // namespace copyscope
