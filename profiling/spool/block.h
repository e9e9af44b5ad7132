// The spool is a stream of blocks, each of which says how long it is and whether it is whole:
//
//   "CSPL", type (u32), payload size (u32), header check (u32), payload's XXH3 (u64), payload
//
// So it can be appended to, cut off anywhere, or follow other output, and still be read. It lives only from
// a worker to its parent, which are of one version; what lasts is the session file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace copyscope {

enum class BlockType : std::uint32_t {
  Message = 1,  ///< JSON between a worker and its parent.
  Records,      ///< An array of spool Records.
  Name,         ///< A name's number (u32), then its text.
  Output,       ///< From a remote program: its descriptor (u8), then what it wrote there.
  Session,      ///< A piece of a session file, with a remote run.
};

struct Block {
  BlockType type = BlockType::Message;
  std::string payload;
};

constexpr std::size_t largest_block_payload = std::size_t{16} << 20U;

std::string encode_block(BlockType type, std::string_view payload);

/// Cuts bytes, fed in pieces of any size, into blocks.
class BlockReader {
 public:
  void feed(std::string_view bytes);
  /// The next whole block, if one has arrived. Whatever is not a whole block is passed over.
  std::optional<Block> next();

  /// Blocks that arrived with a wrong checksum.
  std::int64_t damaged_blocks() const { return damaged_blocks_; }

 private:
  std::string pending_;
  std::size_t position_ = 0;
  std::int64_t damaged_blocks_ = 0;
};

}  // namespace copyscope
