#pragma once

#include "gui/state/run_control.h"

class QWidget;

namespace copyscope {

/// Says which profile predictions use, with the button that calibrates and the form that derives another.
QWidget* make_profile_controls(RunControl& control);

}  // namespace copyscope
