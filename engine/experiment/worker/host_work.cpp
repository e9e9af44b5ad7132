#include "engine/experiment/worker/host_work.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

#ifdef __x86_64__
#define COPYSCOPE_WIDEST_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define COPYSCOPE_WIDEST_VECTORS
#endif

namespace copyscope {

namespace {

COPYSCOPE_WIDEST_VECTORS void multiply_add_in_blocks(std::byte* buffer, Words words, std::int64_t rounds) {
  // Read at run time, so that the compiler cannot fold the rounds together.
  static const volatile std::uint32_t multiplier_source = round_multiplier;
  const std::uint32_t multiplier = multiplier_source;
  // Enough words at once to keep the vector units busy.
  std::array<std::uint32_t, 64> block{};
  for (std::int64_t done = 0; done < words.count; done += std::ssize(block)) {
    std::byte* data = buffer + 4 * (words.first + done);
    const std::size_t bytes = 4 * std::min(std::ssize(block), words.count - done);
    std::memcpy(block.data(), data, bytes);
    for (std::int64_t round = 0; round < rounds; ++round) {
      for (std::uint32_t& word : block) word = word * multiplier + round_increment;
    }
    std::memcpy(data, block.data(), bytes);
  }
}

}  // namespace

void multiply_add_on_host(std::byte* buffer, Words words, std::int64_t rounds) {
  multiply_add_in_blocks(buffer, words, rounds);
}

void spin_on_host(Nanoseconds duration) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::nanoseconds(duration);
  while (std::chrono::steady_clock::now() < end) {
  }
}

}  // namespace copyscope
