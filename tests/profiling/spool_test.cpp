#include "profiling/spool/block.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

std::vector<std::string> payloads_in(const std::string& bytes, std::size_t piece, BlockReader& reader) {
  std::vector<std::string> payloads;
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    reader.feed(std::string_view(bytes).substr(at, piece));
    while (const auto block = reader.next()) payloads.push_back(block->payload);
  }
  return payloads;
}

RC_GTEST_PROP(Spool, IsReadUpToItsLastWholeBlock,
              (const std::vector<std::string>& payloads, std::uint16_t cut, std::uint8_t piece)) {
  std::string bytes = "Welcome to the cluster. CSPL\n";
  std::vector<std::size_t> ends;
  ends.reserve(payloads.size());
  for (const std::string& payload : payloads)
    ends.push_back((bytes += encode_block(BlockType::Message, payload)).size());
  bytes.resize(cut % (bytes.size() + 1));
  const auto whole = std::ranges::count_if(ends, [&](std::size_t end) { return end <= bytes.size(); });
  BlockReader reader;
  RC_ASSERT(payloads_in(bytes, piece + 1, reader) == std::vector(payloads.begin(), payloads.begin() + whole));
}

TEST(Spool, ADamagedBlockIsCountedAndPassedOver) {
  std::string bytes = encode_block(BlockType::Message, "first");
  bytes.back() = 'x';
  BlockReader reader;
  EXPECT_THAT(payloads_in(bytes + encode_block(BlockType::Message, "second"), 1000, reader),
              ElementsAre("second"));
  EXPECT_EQ(reader.damaged_blocks(), 1);
}

}  // namespace
}  // namespace copyscope
