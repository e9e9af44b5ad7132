#include "engine/boost/block_cache.h"

#include <gtest/gtest.h>

namespace copyscope::boosting {
namespace {

Block block_at(CUdeviceptr address, std::size_t bytes) {
  return {.request = {.bytes = bytes}, .address = address, .id = address};
}

TEST(BoostBlockCache, ABlockServesOnlyTheSameRequest) {
  BlockCache cache;
  Block block = block_at(1000, 100);
  block.request.pinned_flags = CU_MEMHOSTALLOC_WRITECOMBINED;
  ASSERT_TRUE(cache.keep(block, mebibyte));
  EXPECT_FALSE(cache.take({.bytes = 99, .pinned_flags = CU_MEMHOSTALLOC_WRITECOMBINED}));
  EXPECT_FALSE(cache.take({.bytes = 100, .pinned_flags = 0}));
  EXPECT_TRUE(cache.take(block.request));
  EXPECT_FALSE(cache.take(block.request));
}

TEST(BoostBlockCache, IsBoundedInBytesAndInBlocks) {
  BlockCache cache;
  EXPECT_TRUE(cache.keep(block_at(1000, 60), 100));
  EXPECT_FALSE(cache.keep(block_at(2000, 41), 100));
  cache.take({.bytes = 60});
  EXPECT_TRUE(cache.keep(block_at(2000, 41), 100));
  for (CUdeviceptr address = 1; address < 1000; ++address) cache.keep(block_at(address, 1), mebibyte);
  EXPECT_EQ(cache.kept().size(), BlockCache::most_blocks);
}

TEST(BoostBlockCache, ABlockThatNobodyAsksForGoesStale) {
  BlockCache cache;
  cache.keep(block_at(1000, 100), mebibyte);
  for (int free = 0; free < BlockCache::frees_until_stale; ++free) {
    ASSERT_FALSE(cache.take_stale());
    cache.note_held(block_at(2000, 7));
    cache.note_freed(2000);
  }
  EXPECT_EQ(cache.take_stale().value().address, 1000);
}

TEST(BoostBlockCache, KeepsNothingOnceMemoryWasShort) {
  BlockCache cache;
  EXPECT_FALSE(cache.take_any_and_close());
  EXPECT_FALSE(cache.keep(block_at(1000, 100), mebibyte));
}

}  // namespace
}  // namespace copyscope::boosting
