// Values that are worked out from parameters:
//
//   $n * $n * 8          $grid / $slice          max($chunk / 4, 64 KiB)          $n x $n x 3
//   sum($arrays)         product($box)           item($box, 2)                    count($arrays)
#pragma once

#include <functional>

#include "engine/experiment/format/points.h"

namespace copyscope {

/// The items of one value that is a list: the sizes in "2 MB + 4 MB", or the dimensions in "90x90x3".
std::vector<std::string> items_of(std::string_view list);

/// Whether a text uses a parameter and is more than just its name, or multiplies or divides numbers.
bool is_formula(std::string_view text, const Point& parameters);

/// The result as it could be typed: "8 MiB", "12" or, for a list of formulas, "90x90x3" or "1 KiB, 2 KiB". A
/// result that is not whole is rounded down. Throws an Error that says what is wrong.
std::string work_out(std::string_view formula, const Point& parameters);

/// Replaces each parameter's name in a text, which may be a formula, by what `change` makes of it. `is_known`
/// tells "$n-1" from a parameter that is called "n-1".
void change_names(std::string& text, const std::function<bool(std::string_view)>& is_known,
                  const std::function<std::string(std::string_view)>& change);

}  // namespace copyscope
