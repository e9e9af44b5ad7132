#include "profiling/cupti/program_clock.h"

#include <atomic>
#include <cstdlib>
#include <ctime>

namespace copyscope {
namespace {

/// The real time less the raw clock's. It is 0 while the real-time clock is used.
std::atomic<Nanoseconds> raw_clock_shift = 0;

Nanoseconds read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * second + now.tv_nsec;
}

}  // namespace

Nanoseconds program_time() {
  const Nanoseconds shift = raw_clock_shift;
  return read_clock(shift == 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC_RAW) + shift;
}

Nanoseconds follow_cupti_clock(Nanoseconds cupti_now) {
  const Nanoseconds raw = read_clock(CLOCK_MONOTONIC_RAW);
  const Nanoseconds real = read_clock(CLOCK_REALTIME);
  if (std::abs(cupti_now - raw) < std::abs(cupti_now - real)) raw_clock_shift = real - raw;
  return raw_clock_shift;
}

}  // namespace copyscope
