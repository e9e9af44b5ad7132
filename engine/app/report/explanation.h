// An experiment's explanation has places, which are filled from the runs on show:
//
//   {time: RUN}   {upload: RUN}   {download: RUN}   {transfers: RUN}   {fastest}
//   {ratio: RUN / RUN}                 the first one's time over the second's
//   {value: FORMULA}                   of the parameters
//   {break-even: VARIANT / VARIANT}    the value of the swept parameter at which the two take as long
//   {if: RUN / RUN > 1.5}   {if: FORMULA < 64 KiB}     nothing, if it holds
//
// A paragraph is left out if a run that it needs is missing, or if one of its conditions does not hold. So
// the text stays true at any sizes and on any GPU.
#pragma once

#include "engine/app/session/session.h"

namespace copyscope {

/// `experiment` gives the words if the sweep has its steps and buffers, and otherwise the sweep's own does.
std::string explanation_of(const Experiment& experiment, const Sweep& sweep);

}  // namespace copyscope
