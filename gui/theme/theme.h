// Colours and type. A colour means the same in every view, and the three main ones stay apart for
// colour-blind readers. For the window's thread only.
#pragma once

#include <QColor>
#include <QFont>

#include "engine/app/report/picture_options.h"
#include "profiling/analysis/tracks.h"

namespace copyscope {

struct Theme {
  Look look = Look::Light;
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

  /// Waiting is pale, and is drawn within an outline of communication's ink.
  QColor ink(LaneKind kind) const;
  /// The causes of idleness are warm, and the kinds of work have their inks.
  QColor ink(Cause cause) const;
  /// For notes, which are no kind of work.
  QColor note() const;
  bool dark() const { return look == Look::Dark; }
  /// For a chart's series. These are not the inks, as a series is not a kind of work.
  QColor series(std::size_t index) const;
  static constexpr std::size_t series_colours = 7;
  static constexpr std::size_t strongest_series = 2;  ///< For a lone line, and for the best bar.
  /// `colour` thinned with the paper, as a ground for text of that colour.
  QColor tint(const QColor& colour, int percent = 14) const;
};

const Theme& theme();

/// A timeline in miniature has three rows: uploads in row 0, downloads in row 2, and other work between them.
inline int row_in_miniature(LaneKind kind) {
  if (kind == LaneKind::Upload) return 0;
  return kind == LaneKind::Download ? 2 : 1;
}

/// For text on a bar of that colour.
QColor text_on(const QColor& ground);
QColor with_alpha(QColor colour, int alpha);

/// While one lives, theme() is another. Pictures are drawn in one, whatever the window looks like.
class ThemeScope {
 public:
  explicit ThemeScope(Look look);
  ~ThemeScope();
  ThemeScope(const ThemeScope&) = delete;
  ThemeScope& operator=(const ThemeScope&) = delete;

 private:
  Theme before_;
};

/// Call once the QApplication exists, and again to change between light and dark.
void apply_theme(bool dark);

/// The font is compiled in, so that pictures have text on a machine with no fonts. Any thread may ask for its
/// name once the theme has been applied.
QString font_family();
QFont ui_font(int pixels = 13, bool bold = false);
/// The system's font of fixed width.
QFont code_font(int pixels);

}  // namespace copyscope
