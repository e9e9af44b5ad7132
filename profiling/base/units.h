// Sizes, times and rates, as people type and read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace copyscope {

using Nanoseconds = std::int64_t;
using Bytes = std::int64_t;

constexpr Bytes kibibyte = 1024;
constexpr Bytes mebibyte = 1024 * kibibyte;
constexpr Bytes gibibyte = 1024 * mebibyte;
constexpr Bytes tebibyte = 1024 * gibibyte;
constexpr Nanoseconds microsecond = 1000;
constexpr Nanoseconds millisecond = 1000 * microsecond;
constexpr Nanoseconds second = 1000 * millisecond;

enum class Dimension { Count, Size, Duration };

/// A whole number of things, bytes or nanoseconds.
struct Quantity {
  Dimension dimension = Dimension::Count;
  std::int64_t amount = 0;

  bool operator==(const Quantity&) const = default;
};

/// Whether `text` starts as a number does, and so is meant as a quantity and not as a word.
bool looks_numeric(std::string_view text);

/// Reads "12", "4 KiB", "80mb" or "0.5 ms". KiB, MiB, GiB and bare K, M, G are powers of 1024; kB, MB, GB are
/// powers of 1000. Throws an Error that names the cause.
Quantity parse_quantity(std::string_view text);

/// As parse_quantity, for a known dimension. A bare number is a size in bytes, but never a duration.
std::int64_t parse_as(Dimension dimension, std::string_view text);

/// Reads a plain number such as "1.5".
double parse_number(std::string_view text);

/// The shortest text that parse_as reads back to exactly this amount: "4 MiB", "80 MB", "1001 B", "500 µs".
std::string format_exact(Quantity quantity);

std::string format_count(std::int64_t count);       ///< "12,288"
std::string format_size(Bytes bytes);               ///< "4 MiB", "80 MB", "1.21 GiB"
std::string format_duration(double nanoseconds);    ///< "7.73 ms"
std::string format_bandwidth(double bytes_per_ns);  ///< "52.6 GB/s": a byte per nanosecond is 1 GB/s.
std::string format_percent(double share);           ///< "3%", "<1%", ">99%"
std::string format_significant(double value);       ///< Three significant digits, with no exponent.

/// a / b, or 0 where b is 0.
inline double ratio(std::int64_t a, std::int64_t b) {
  return b == 0 ? 0.0 : static_cast<double>(a) / static_cast<double>(b);
}

}  // namespace copyscope
