#include "profiling/base/units.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include <fmt/core.h>

#include "profiling/base/error.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

struct Unit {
  std::string_view name;
  Dimension dimension;
  std::int64_t factor;
  std::array<std::string_view, 4> other_names{};
};

// Largest first within a dimension, which is the order that formatting tries them in.
constexpr std::array units{
    Unit{"TiB", Dimension::Size, tebibyte, {"T", "Ti"}},
    Unit{"TB", Dimension::Size, 1'000'000'000'000},
    Unit{"GiB", Dimension::Size, gibibyte, {"G", "Gi"}},
    Unit{"GB", Dimension::Size, 1'000'000'000},
    Unit{"MiB", Dimension::Size, mebibyte, {"M", "Mi"}},
    Unit{"MB", Dimension::Size, 1'000'000},
    Unit{"KiB", Dimension::Size, kibibyte, {"K", "Ki"}},
    Unit{"kB", Dimension::Size, 1000},
    Unit{"B", Dimension::Size, 1, {"byte", "bytes"}},
    Unit{"s", Dimension::Duration, second, {"sec", "second", "seconds"}},
    Unit{"ms", Dimension::Duration, millisecond, {"msec", "millisecond", "milliseconds"}},
    // The micro sign and the Greek letter look the same, and keyboards give either.
    Unit{"µs", Dimension::Duration, microsecond, {"us", "\u03BCs", "usec", "microseconds"}},
    Unit{"ns", Dimension::Duration, 1, {"nsec", "nanoseconds"}},
    // Last, so that they are read but never written as exact amounts.
    Unit{"min", Dimension::Duration, 60 * second, {"minute", "minutes"}},
    Unit{"h", Dimension::Duration, 3600 * second, {"hour", "hours"}},
};

/// Far above every limit, and still exact in a double.
constexpr double largest_amount = 9e15;

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

struct NumberAndUnit {
  double number = 0;
  std::string unit;
};

NumberAndUnit split_number(std::string_view typed) {
  std::string text(trim(typed));
  for (const std::string_view space : {"\u00A0", "\u202F", "\u2009"}) {
    for (auto at = text.find(space); at != std::string::npos; at = text.find(space, at)) {
      text.replace(at, space.size(), " ");
    }
  }
  std::erase(text, '_');
  if (text.starts_with('+')) text.erase(0, 1);
  if (!looks_numeric(text)) throw bad_input(fmt::format("{} is not a number.", in_quotes(typed)));
  if (text.starts_with('-')) throw bad_input(fmt::format("{} is negative.", in_quotes(typed)));
  if (text.find(", ") != std::string::npos)
    throw bad_input(fmt::format("{} is a list. To sweep its values in a parameter, put it in brackets.",
                                in_quotes(typed)));
  if (text.find(',') != std::string::npos || (text.size() > 2 && text.starts_with("00"))) {
    throw bad_input(fmt::format(
        "{} is ambiguous, as a comma can mark decimals, thousands or a list. Write 1.5, 1500 or [1, 500].",
        in_quotes(typed)));
  }
  NumberAndUnit result;
  const char* first = text.data();
  const auto [rest, error] = std::from_chars(first, first + text.size(), result.number);
  if (error == std::errc::invalid_argument)
    throw bad_input(fmt::format("{} is not a number.", in_quotes(typed)));
  if (error != std::errc() || result.number > largest_amount) {
    throw bad_input(fmt::format("{} is beyond every limit.", in_quotes(typed)));
  }
  result.unit = trim(std::string_view(rest, first + text.size()));
  return result;
}

const Unit& find_unit(const std::string& name, std::string_view typed) {
  std::array<std::vector<std::string>, 2> known;
  for (const Unit& unit : units) {
    const auto matches = [&](std::string_view other) { return same_name(other, name); };
    if (matches(unit.name) || std::ranges::any_of(unit.other_names, matches)) return unit;
    known.at(unit.dimension == Dimension::Size ? 0 : 1).emplace_back(unit.name);
  }
  throw bad_input(fmt::format("{} has the unknown unit {}. Use {} for a size, and {} for a time.",
                              in_quotes(typed), in_quotes(name), join_words(known[0]), join_words(known[1])));
}

/// The unit that divides the amount and leaves the smallest number.
const Unit& exact_unit(Quantity quantity) {
  return *std::ranges::find_if(units, [&](const Unit& unit) {
    return unit.dimension == quantity.dimension && quantity.amount % unit.factor == 0 &&
           (quantity.amount != 0 || unit.factor == 1);
  });
}

}  // namespace

bool looks_numeric(std::string_view text) {
  text = trim(text);
  const auto first = text.find_first_not_of("+-.");
  return first <= 2 && is_digit(text[first]);
}

Quantity parse_quantity(std::string_view text) {
  const auto [number, unit_name] = split_number(text);
  if (unit_name.empty()) {
    if (number != std::floor(number)) {
      throw bad_input(fmt::format("{} needs a unit, or must be a whole number.", in_quotes(text)));
    }
    return {Dimension::Count, std::llround(number)};
  }
  const Unit& unit = find_unit(unit_name, text);
  const double amount = number * static_cast<double>(unit.factor);
  if (amount > largest_amount) throw bad_input(fmt::format("{} is beyond every limit.", in_quotes(text)));
  return {unit.dimension, std::llround(amount)};
}

std::int64_t parse_as(Dimension dimension, std::string_view text) {
  const Quantity quantity = parse_quantity(text);
  const bool bare = quantity.dimension == Dimension::Count;
  if (quantity.dimension == dimension || (bare && (dimension == Dimension::Size || quantity.amount == 0))) {
    return quantity.amount;
  }
  if (bare) throw bad_input(fmt::format("{} needs a unit: ns, us, ms or s.", in_quotes(text)));
  constexpr std::array wanted{"a whole number with no unit", "a size such as 4 MiB", "a time such as 500 us"};
  throw bad_input(
      fmt::format("{} is not {}.", in_quotes(text), wanted.at(static_cast<std::size_t>(dimension))));
}

double parse_number(std::string_view text) {
  const auto [number, unit] = split_number(text);
  if (!unit.empty()) throw bad_input(fmt::format("{} is not a plain number.", in_quotes(text)));
  return number;
}

std::string format_exact(Quantity quantity) {
  if (quantity.dimension == Dimension::Count) return std::to_string(quantity.amount);
  const Unit& unit = exact_unit(quantity);
  return fmt::format("{} {}", quantity.amount / unit.factor, unit.name);
}

std::string format_count(std::int64_t count) {
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t at = text.size(); at > 3 + sign; at -= 3) text.insert(at - 3, ",");
  return text;
}

std::string format_significant(double value) {
  const double size = std::abs(value);
  if (size == 0 || !std::isfinite(size)) return "0";
  // Rounding may add a digit, as from 9.996 to 10.0.
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(size * 1.0005))), 0, 9);
  return fmt::format("{:.{}f}", value, decimals);
}

std::string format_size(Bytes bytes) {
  const Quantity size{Dimension::Size, bytes};
  if (bytes / exact_unit(size).factor < 1024) return format_exact(size);
  const Unit& unit = *std::ranges::find_if(
      units, [&](const Unit& each) { return each.name.ends_with("iB") && bytes >= each.factor; });
  return fmt::format("{} {}", format_significant(ratio(bytes, unit.factor)), unit.name);
}

std::string format_duration(double nanoseconds) {
  // Seconds serve while three digits hold them.
  if (const double seconds = nanoseconds / second; std::abs(seconds) >= 999.5) {
    return std::abs(seconds) < 2 * 3600 ? format_significant(seconds / 60) + " min"
                                        : format_significant(seconds / 3600) + " h";
  }
  for (const Unit& unit : units) {
    const double amount = nanoseconds / static_cast<double>(unit.factor);
    if (unit.dimension == Dimension::Duration && unit.factor > 1 && std::abs(amount) >= 0.9995) {
      return fmt::format("{} {}", format_significant(amount), unit.name);
    }
  }
  return fmt::format("{:.0f} ns", nanoseconds);
}

std::string format_bandwidth(double bytes_per_ns) {
  if (bytes_per_ns > 0 && bytes_per_ns < 0.01) return "<0.01 GB/s";
  return format_significant(bytes_per_ns) + " GB/s";
}

std::string format_percent(double share) {
  if (share > 0 && share < 0.005) return "<1%";
  if (share >= 0.995 && share < 1) return ">99%";
  return fmt::format("{:.0f}%", 100 * share);
}

}  // namespace copyscope
