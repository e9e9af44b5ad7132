#include "profiling/formats/chrome_event.h"

#include <algorithm>
#include <cmath>

namespace copyscope {

std::optional<Nanoseconds> from_microseconds(Token token) {
  // A start and a duration of up to this many microseconds add up without overflow.
  constexpr std::int64_t latest = 4'000'000'000'000'000;
  if (std::ranges::any_of(token, [](char letter) { return letter == 'e' || letter == 'E'; })) {
    const long double value = std::strtold(std::string(token).c_str(), nullptr);
    return std::abs(value) < latest ? std::optional<Nanoseconds>(std::llround(value * 1000)) : std::nullopt;
  }
  const std::optional<std::int64_t> whole = whole_number(token);
  if (!whole || *whole > latest || *whole < -latest) return std::nullopt;
  // Four decimals are tenths of a nanosecond, which are then rounded.
  const Token digits = token.substr(std::min(token.size() - 1, token.find('.')) + 1, 4);
  std::int64_t tenths = whole_number(digits).value_or(0);
  for (std::size_t place = digits.size(); place < 4; ++place) tenths *= 10;
  return *whole * microsecond + (token.front() == '-' ? -1 : 1) * ((tenths + 5) / 10);
}

}  // namespace copyscope
