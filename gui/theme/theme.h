// Colours and type. A colour means the same in every view, and the three main ones stay apart for
// colour-blind readers. For the window's thread only.
#pragma once

#include <QColor>
#include <QFont>

#include "profiling/analysis/lanes.h"

namespace copyscope {

struct Theme {
  bool dark = false;
  QColor paper;   ///< Behind plots and fields.
  QColor panel;   ///< Behind the side panels.
  QColor chrome;  ///< Behind the bars at the top and bottom, and behind cards.
  QColor line;
  QColor grid;
  QColor text;
  QColor muted;
  QColor accent;
  QColor accent_tint;
  QColor good;
  QColor caution;
  QColor bad;

  QColor ink(LaneKind kind) const;
  /// For text on a bar of that ink.
  QColor on_ink(LaneKind kind) const;
  /// For a chart's series. These are not the inks, as a series is not a kind of work.
  QColor series(std::size_t index) const;
  static constexpr std::size_t series_colours = 7;
  /// `colour` thinned with the paper, as a ground for text of that colour.
  QColor tint(const QColor& colour) const;
};

const Theme& theme();

/// Call once the QApplication exists, and again to change between light and dark.
void apply_theme(bool dark);

QFont ui_font(int pixels = 13, bool bold = false);

}  // namespace copyscope
