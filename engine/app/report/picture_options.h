// What can be asked of a picture, in the words that the command line and the export dialog share. Drawing is
// the window program's.
#pragma once

#include <array>
#include <string>

namespace copyscope {

enum class PictureView {
  Overview,
  Timeline,
  Bandwidth,
  Copies,
  Compare,
  Ranks,
  Data,
  Window,
  Handout,
  Slides
};
constexpr std::array<std::string_view, 10> picture_view_names{
    "overview", "timeline", "bandwidth", "copies", "compare", "ranks", "data", "window", "handout", "slides"};

enum class Look { Light, Dark, Greyscale };

/// A picture is laid out in units, of which ordinary text takes about 12.
struct PictureSize {
  int width = 1100;
  int height = 0;        ///< 0 for as much as its content needs.
  double pixels = 2;     ///< For each unit, in a PNG at scale 1.
  double points = 0.75;  ///< For each unit, in a PDF or an SVG.
};

/// "fit", "slide", "paper", "a4" or pixels such as "1600x900". Throws an Error.
PictureSize parse_picture_size(std::string_view text);
/// "2", "0.5" or "2x". Throws an Error.
double parse_picture_scale(std::string_view text);

}  // namespace copyscope
