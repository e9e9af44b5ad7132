// The text that exports format on all cores.
#include "profiling/formats/text_blocks.h"

#include <fstream>
#include <sstream>

#include "tests/support/support.h"

namespace copyscope {
namespace {

TEST(TextBlocks, ComeOutInOrderEvenIfOneIsTooLargeToHold) {
  const auto item = [](std::size_t number) {
    return std::string(number == 7 ? 5 * mebibyte : number, static_cast<char>('a' + number % 26));
  };
  const auto format = [&](std::size_t number, TextBlock& block) {
    block.add(item(number));
    block.limit_memory();
    EXPECT_LT(block.text.size(), mebibyte);
    block.add("\n");
  };
  std::ostringstream out;
  write_text_blocks(200, format, out, {});
  std::string expected;
  for (std::size_t number = 0; number < 200; ++number) expected += item(number) + '\n';
  EXPECT_TRUE(out.str() == expected);
}

TEST(TextBlocks, StopWhenCancelledOrWhenTheDiskIsFull) {
  const Task task = Task::watched();
  std::ostringstream out;
  const auto cancel_halfway = [&](std::size_t number, TextBlock& /*block*/) {
    if (number == 100) task.cancel();
  };
  EXPECT_THROW(write_text_blocks(200, cancel_halfway, out, task), Stopped);
  EXPECT_NEAR(task.done(), 0.5, 0.1);

  std::ofstream full("/dev/full");
  const auto fill = [](std::size_t /*number*/, TextBlock& block) { block.add(std::string(mebibyte, 'x')); };
  EXPECT_EQ(error_of([&] { write_text_blocks(200, fill, full, {}); }), "No space left on device");
}

}  // namespace
}  // namespace copyscope
