// An experiment's explanation has places for figures, which are filled from the runs on show. So it stays
// true on any GPU, as long as its words claim no more than its figures do.
//
//   {time: RUN}   {upload: RUN}   {download: RUN}   {transfers: RUN}   {fastest}
//   {ratio: RUN / RUN}   the first one's time over the second's
#pragma once

#include "engine/app/session/session.h"

namespace copyscope {

/// Empty if the sweep is of an experiment of another name, or lacks a run that the text speaks of.
std::string explanation_of(const Experiment& experiment, const Sweep& sweep);

}  // namespace copyscope
