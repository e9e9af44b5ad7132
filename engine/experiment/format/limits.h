// What an experiment may ask for. All of these are checked before anything is expanded or allocated.
// docs/limits.md lists them.
#pragma once

#include "profiling/base/units.h"

namespace copyscope::limits {

constexpr Bytes file_size = mebibyte;
constexpr std::size_t value_length = 200;
constexpr std::size_t description_length = 10'000;
constexpr std::size_t parameters = 32;
constexpr std::size_t buffers = 256;
constexpr std::size_t steps = 500;
constexpr std::size_t nesting = 16;
constexpr std::size_t runs = 2000;
constexpr std::int64_t streams = 256;
constexpr std::int64_t host_threads = 32;
constexpr std::int64_t staging_threads = 64;
constexpr Bytes staging_slot = 32 * mebibyte;
constexpr std::int64_t operations_in_run = 20'000'000;
/// Of a run of which only parts are run.
constexpr std::int64_t extrapolated_operations = 1'000'000'000'000;
constexpr Nanoseconds extrapolated_time = second * 3600 * 24 * 365;
constexpr std::int64_t operations_in_sweep = 200'000'000;
constexpr Bytes buffer_bytes = tebibyte;  ///< All the buffers of a run together.
constexpr Bytes moved_bytes = 1024 * tebibyte;
constexpr std::int64_t kernel_rounds = 1'000'000'000;
constexpr Nanoseconds kernel_duration = 60 * second;
constexpr Nanoseconds kernel_time_in_run = 3600 * second;
constexpr double multiply_adds_in_run = 1e17;

}  // namespace copyscope::limits
