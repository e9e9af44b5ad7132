#include "engine/experiment/protocol/json.h"

#include <climits>
#include <cmath>

namespace copyscope {

nlohmann::json parse_json(std::string_view text) {
  using nlohmann::json;
  return json::parse(text, [](int depth, json::parse_event_t /*event*/, json& value) {
    constexpr int deepest = 16;
    constexpr double largest = 1e18;  // It still fits in 64 bits.
    const double size = value.is_number_float() ? std::abs(value.get<double>()) : 0;
    if (depth > deepest || size > largest)
      throw json::out_of_range::create(0, "it is nested too deeply, or has an absurd number", nullptr);
    // Narrowing a large fraction to an int is undefined, and narrowing a whole number is not.
    if (size > INT_MAX) value = std::llround(value.get<double>());
    return true;
  });
}

}  // namespace copyscope
