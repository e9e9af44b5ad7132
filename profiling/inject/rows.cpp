#include "profiling/inject/rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <vector>

#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

namespace copyscope {
namespace {

bool copy_from_program(void* target, const char* source, Bytes bytes) {
  const iovec local{target, static_cast<std::size_t>(bytes)};
  const iovec remote{const_cast<char*>(source), local.iov_len};
  return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == bytes;
}

}  // namespace

std::optional<ContentHash> hash_rows(const MemoryRows& rows, const FetchBytes& fetch) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(state.get());
  const char* fetched = nullptr;
  Bytes fetched_from = 0;
  Bytes fetched_to = 0;
  for (std::int64_t row = 0; row < rows.height * rows.depth; ++row) {
    const Bytes start = row / rows.height * rows.slice_pitch + row % rows.height * rows.pitch;
    const Bytes end = start + rows.width;
    for (Bytes at = start; at < end; at = std::min(end, fetched_to)) {
      if (at >= fetched_to) {
        fetched_from = at;
        fetched_to = std::min(rows.reach(), at + largest_fetch);
        fetched = fetch(rows.start + at, fetched_to - at);
        if (fetched == nullptr) return std::nullopt;
      }
      XXH3_128bits_update(state.get(), fetched + (at - fetched_from), std::min(end, fetched_to) - at);
    }
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
  return ContentHash{hash.high64, hash.low64};
}

std::optional<ContentHash> hash_on_host(const MemoryRows& rows) {
  std::vector<char> piece(std::min(rows.reach(), largest_fetch));
  return hash_rows(rows, [&](const char* address, Bytes bytes) {
    return copy_from_program(piece.data(), address, bytes) ? piece.data() : nullptr;
  });
}

int widening_of(const void* start, Bytes bytes) {
  constexpr Bytes samples = 4;
  constexpr Bytes words_in_sample = 64;
  constexpr Bytes word = sizeof(std::uint64_t);
  std::array<std::uint64_t, samples * words_in_sample> words{};
  if (bytes < Bytes{sizeof words}) return 1;
  for (Bytes i = 0; i < samples; ++i) {
    if (!copy_from_program(&words.at(i * words_in_sample),
                           static_cast<const char*>(start) + bytes / word / samples * word * i,
                           words_in_sample * word))
      return 1;
  }
  std::uint64_t used = 0;
  for (const std::uint64_t each : words) used |= each;
  // Zeros fit any type.
  if (used == 0) return 1;
  const auto is_a_byte = [](float value) {
    return value >= -128 && value <= 255 && value == std::trunc(value);
  };
  const bool uses_lower_halves = (used & 0xFFFF'FFFFU) != 0;
  if (uses_lower_halves &&
      std::ranges::all_of(std::bit_cast<std::array<float, 2 * words.size()>>(words), is_a_byte))
    return 4;
  // These are the bits that a float has beyond a half, a double beyond a float, and a long beyond an int.
  constexpr std::array<std::uint64_t, 3> extra_bits{0x0000'1FFF'0000'1FFF, 0x1FFF'FFFF,
                                                    0xFFFF'FFFF'0000'0000};
  return std::ranges::any_of(extra_bits, [used](std::uint64_t extra) { return (used & extra) == 0; }) ? 2 : 1;
}

}  // namespace copyscope
