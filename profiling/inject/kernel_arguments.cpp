#include "profiling/inject/kernel_arguments.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace copyscope {

std::vector<const void*> addresses_in_arguments(const DriverFunctions& driver, const CallInProgress& launch) {
  // An optimizer's kernel is given hundreds of tensors, and the first say enough.
  constexpr std::size_t most_addresses = 16;
  // Sizes lie below this range, and nearly all floating-point numbers above it.
  constexpr std::uint64_t lowest = std::uint64_t{1} << 32U;
  constexpr std::uint64_t highest = std::uint64_t{1} << 57U;
  std::vector<const void*> found;
  if (launch.arguments == nullptr || driver.kernel_parameter == nullptr ||
      driver.function_parameter == nullptr)
    return found;
  std::size_t offset = 0;
  std::size_t size = 0;
  // A launch takes either kind of handle, and each of these two functions refuses the other kind.
  const auto parameter = driver.kernel_parameter(launch.handle, 0, &offset, &size) == CUDA_SUCCESS
                             ? driver.kernel_parameter
                             : driver.function_parameter;
  for (std::size_t i = 0; parameter(launch.handle, i, &offset, &size) == CUDA_SUCCESS; ++i) {
    for (std::size_t at = 0; at + sizeof(void*) <= size && found.size() < most_addresses;
         at += sizeof(void*)) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const char*>(launch.arguments[i]) + at, sizeof word);
      const auto* address = std::bit_cast<const void*>(word);
      if (word >= lowest && word < highest && std::ranges::count(found, address) == 0 &&
          memory_at(driver, address).kind != MemoryAt::Kind::Host)
        found.push_back(address);
    }
  }
  return found;
}

}  // namespace copyscope
