#include "profiling/spool/block.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <xxhash.h>

namespace copyscope {
namespace {

static_assert(std::endian::native == std::endian::little, "the spool is little-endian");

constexpr std::string_view block_magic = "CSPL";

struct BlockHeader {
  std::array<char, 4> magic{'C', 'S', 'P', 'L'};
  BlockType type = BlockType::Message;
  std::uint32_t size = 0;
  std::uint32_t check = 0;
  std::uint64_t payload_hash = 0;

  /// Without this, stray text that looks like a header would make the reader wait for a payload.
  std::uint32_t expected_check() const { return XXH32(this, offsetof(BlockHeader, check), 0); }
};

}  // namespace

std::string encode_block(BlockType type, std::string_view payload) {
  BlockHeader header{.type = type,
                     .size = static_cast<std::uint32_t>(payload.size()),
                     .payload_hash = XXH3_64bits(payload.data(), payload.size())};
  header.check = header.expected_check();
  return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(payload);
}

void BlockReader::feed(std::string_view bytes) {
  pending_.erase(0, position_);
  position_ = 0;
  pending_.append(bytes);
}

std::optional<Block> BlockReader::next() {
  for (;; ++position_) {
    const std::size_t found = pending_.find(block_magic, position_);
    if (found == std::string::npos) {
      // The last few bytes may be the start of the next magic.
      position_ = std::max(position_, pending_.size() - std::min(pending_.size(), block_magic.size()));
      return std::nullopt;
    }
    position_ = found;
    const std::string_view rest = std::string_view(pending_).substr(position_);
    BlockHeader header;
    if (rest.size() < sizeof header) return std::nullopt;
    std::memcpy(&header, rest.data(), sizeof header);
    if (header.check != header.expected_check() || header.size > largest_block_payload) continue;
    if (rest.size() < sizeof header + header.size) return std::nullopt;
    const std::string_view payload = rest.substr(sizeof header, header.size);
    if (XXH3_64bits(payload.data(), payload.size()) != header.payload_hash) {
      ++damaged_blocks_;
      continue;
    }
    position_ += sizeof header + header.size;
    return Block{header.type, std::string(payload)};
  }
}

}  // namespace copyscope
