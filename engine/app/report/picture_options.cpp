#include "engine/app/report/picture_options.h"

#include <cmath>
#include <regex>

#include <fmt/core.h>

#include "profiling/base/error.h"
#include "profiling/base/text.h"
#include "profiling/base/units.h"

namespace copyscope {

PictureSize parse_picture_size(std::string_view text) {
  constexpr double points_in_mm = 72 / 25.4;
  constexpr double print_pixels_in_mm = 300 / 25.4;
  constexpr PictureSize slide{1024, 576, 1920.0 / 1024, 960.0 / 1024};
  const std::string word = lower(trim(text)).substr(0, 40);
  if (word.empty() || word == "fit") return {};
  if (word == "slide") return slide;
  if (word == "paper") return {800, 0, 180 * print_pixels_in_mm / 800, 180 * points_in_mm / 800};
  if (word == "a4") return {1188, 840, print_pixels_in_mm / 4, points_in_mm / 4};

  std::smatch sides;
  if (!std::regex_match(word, sides, std::regex(R"((\d{1,9})\s*(?:x|×)\s*(\d{1,9})\s*(?:px)?)")))
    throw bad_input(fmt::format("{} is not a size. Use fit, slide, paper, a4, or pixels such as 1600x900.",
                                in_quotes(text)));
  const double width = std::stod(sides[1]);
  const double height = std::stod(sides[2]);
  constexpr double least = 200;
  constexpr double most = 10'000;
  if (std::min(width, height) < least || std::max(width, height) > most ||
      std::max(width / height, height / width) > 8)
    throw bad_input(
        "A picture's sides must be from 200 to 10,000 pixels, and neither over eight times the other.");
  // It has at least a slide's room, so that whatever fits on a slide fits here.
  const double pixels = std::min(width / slide.width, height / slide.height);
  return {static_cast<int>(std::lround(width / pixels)), static_cast<int>(std::lround(height / pixels)),
          pixels, 0.75 * pixels};
}

double parse_picture_scale(std::string_view text) {
  const std::string number = lower(trim(text));
  const double scale = number.empty() ? 1 : parse_number(trim(number.substr(0, number.find('x'))));
  if (scale < 0.1 || scale > 16) throw bad_input("The scale must be from 0.1 to 16.");
  return scale;
}

}  // namespace copyscope
