#pragma once

#include "gui/theme/theme.h"

namespace copyscope {

/// The look of every widget, in the colours of that theme.
QString style_sheet(const Theme& look);

}  // namespace copyscope
