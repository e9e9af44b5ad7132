#include "profiling/inject/rows.h"

#include <algorithm>
#include <memory>

#include <xxhash.h>

namespace copyscope {

std::optional<ContentHash> hash_rows(const MemoryRows& rows, const FetchBytes& fetch) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(state.get());
  const char* fetched = nullptr;
  Bytes fetched_from = 0;
  Bytes fetched_to = 0;
  for (std::int64_t row = 0; row < rows.height; ++row) {
    const Bytes end = row * rows.pitch + rows.width;
    for (Bytes at = row * rows.pitch; at < end; at = std::min(end, fetched_to)) {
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

}  // namespace copyscope
