// The named views of all a session's runs, as one ordered list of slides.
#pragma once

#include "engine/app/session/session.h"

namespace copyscope {

struct SlideIndex {
  RunIndex run;
  std::size_t view = 0;  ///< Among that run's.
  bool operator==(const SlideIndex&) const = default;
};

/// In the order in which they are presented.
std::vector<SlideIndex> slides_of(const Session& session);
const NamedView& slide_at(const Session& session, SlideIndex index);
/// The run under the slide's own. There is none if its sweep has been deleted.
std::optional<RunIndex> compared_on(const Session& session, SlideIndex index);

/// A position that puts a slide just before the one that is now at this place in the list, or else last.
double position_before(const Session& session, std::size_t place);

}  // namespace copyscope
