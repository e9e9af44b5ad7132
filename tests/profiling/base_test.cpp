#include <atomic>
#include <random>
#include <thread>

#include "profiling/base/files.h"
#include "profiling/base/narrow_column.h"
#include "profiling/base/parallel.h"
#include "profiling/base/sort_rows.h"
#include "profiling/base/text.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

template <class Value>
void expect_as_a_vector(std::mt19937_64& dice) {
  std::vector<Value> values(dice() % (3 * NarrowColumn<Value>::block_size));
  const std::uint64_t least = dice() % 2 == 0 ? dice() : -1;
  const auto bits = static_cast<int>(dice() % 65);
  for (Value& value : values) value = static_cast<Value>(least + (bits == 0 ? 0 : dice() >> (64 - bits)));
  for (std::size_t i = 0; bits % 2 == 0 && i < values.size(); i += 1 + dice() % 9) values[i] = -1;
  const std::size_t at_once = dice() % (values.size() + 1);
  NarrowColumn<Value> column{std::span(values).first(at_once)};
  for (const Value value : std::span(values).subspan(at_once)) column.push_back(value);
  RC_ASSERT(column.to_vector() == values);

  std::ranges::sort(values);
  const Value key = values.empty() ? 0 : values[dice() % values.size()];
  const auto is_before = [key](Value value) { return value < key; };
  RC_ASSERT(NarrowColumn<Value>(values).partition_point(is_before) ==
            static_cast<std::size_t>(std::ranges::count_if(values, is_before)));
}

RC_GTEST_PROP(NarrowColumns, CountTheValuesBelowManyKeysAtOnce, (std::uint64_t seed)) {
  std::mt19937_64 dice(seed);
  const auto rising = [&dice, range = 1 + dice() % 100'000](std::size_t count) {
    std::vector<std::uint32_t> values(count);
    for (std::uint32_t& value : values) value = dice() % range;
    std::ranges::sort(values);
    return values;
  };
  const std::vector<std::uint32_t> values = rising(dice() % 4 == 0 ? dice() % 3 * 2048 : dice() % 7000);
  const std::vector<std::uint32_t> keys = rising(dice() % (dice() % 2 == 0 ? 50 : 3000));
  NarrowColumn<std::uint32_t> column;
  for (const std::uint32_t value : values) column.push_back(value);
  std::vector<std::uint32_t> expected;
  expected.reserve(keys.size());
  for (const std::uint32_t key : keys)
    expected.push_back(std::ranges::lower_bound(values, key) - values.begin());
  RC_ASSERT(column.count_below(keys) == expected);
}

RC_GTEST_PROP(NarrowColumns, HoldWhatAVectorHolds, (std::uint64_t seed)) {
  std::mt19937_64 dice(seed);
  expect_as_a_vector<std::int64_t>(dice);
  expect_as_a_vector<std::uint32_t>(dice);
}

TEST(Units, SizesAreReadAsPeopleTypeThem) {
  for (const char* text : {"4 MiB", "4MiB", "4 mib", "4M", "4 m", " 4096 KiB ", "4194304", "4_194_304 bytes",
                           "4\u00A0MiB", "0.00390625G"}) {
    EXPECT_EQ(parse_as(Dimension::Size, text), 4 * mebibyte) << text;
  }
  for (const char* text : {"80 MB", "80mb", "80000 kB", "0.08 GB", "8e7"})
    EXPECT_EQ(parse_as(Dimension::Size, text), 80'000'000) << text;
}

TEST(Units, DurationsAreReadAsPeopleTypeThem) {
  for (const char* text : {"500 us", "500US", "500 µs", "500 \u03BCs", "0.5 ms", ".0005 s", "500000ns"}) {
    EXPECT_EQ(parse_as(Dimension::Duration, text), 500'000) << text;
  }
}

TEST(Units, WhatIsAmbiguousOrWrongIsExplained) {
  const auto complaint = [](Dimension dimension, const char* text) {
    return error_of([&] { parse_as(dimension, text); });
  };
  EXPECT_THAT(complaint(Dimension::Size, "1,5 GiB"), HasSubstr("ambiguous"));
  EXPECT_THAT(complaint(Dimension::Size, "-4 MiB"), HasSubstr("negative"));
  EXPECT_THAT(complaint(Dimension::Size, "4 MeB"), HasSubstr("unknown unit 'MeB'"));
  EXPECT_THAT(complaint(Dimension::Size, "5 ms"), HasSubstr("not a size"));
  EXPECT_THAT(complaint(Dimension::Size, "1e300 TiB"), HasSubstr("beyond every limit"));
  EXPECT_THAT(complaint(Dimension::Size, "nan"), HasSubstr("not a number"));
  EXPECT_THAT(complaint(Dimension::Duration, "500"), HasSubstr("needs a unit"));
  EXPECT_THAT(complaint(Dimension::Count, "2.5"), HasSubstr("whole number"));
  EXPECT_THAT(complaint(Dimension::Count, "1K"), HasSubstr("no unit"));
}

RC_GTEST_PROP(Units, ExactTextReadsBack, (std::uint16_t number, std::uint8_t shift, std::uint8_t kind)) {
  const Quantity quantity{static_cast<Dimension>(kind % 3), std::int64_t{number} * (kind % 2 == 0 ? 1000 : 1)
                                                                << (shift % 26U)};
  RC_ASSERT(parse_as(quantity.dimension, format_exact(quantity)) == quantity.amount);
}

RC_GTEST_PROP(SortRows, AgreesWithAStableSort, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  using Item = std::pair<std::size_t, std::size_t>;
  std::vector<Item> items;
  for (auto rows = random() % 12; rows > 0; --rows) {
    std::size_t key = random() % 3000;
    for (auto length = random() % (random() % 2 == 0 ? 5 : 3000); length > 0; --length)
      items.emplace_back(key += random() % 2, items.size());
  }
  std::vector<Item> expected = items;
  std::ranges::stable_sort(expected, {}, &Item::first);
  sort_rows(items, [](const Item& a, const Item& b) { return a.first < b.first; });
  RC_ASSERT(items == expected);
}

TEST(Units, FiguresHaveThreeDigits) {
  EXPECT_EQ(format_duration(7'726'500), "7.73 ms");
  EXPECT_EQ(format_duration(999'700), "1.00 ms");
  EXPECT_EQ(format_duration(16'000'000), "16.0 ms");
  EXPECT_EQ(format_duration(900), "900 ns");
  EXPECT_EQ(format_duration(1500e9), "25.0 min");
  EXPECT_EQ(format_duration(29893e9), "8.30 h");
  EXPECT_EQ(format_size(80'000'000), "80 MB");
  EXPECT_EQ(format_size(1'234'567), "1.18 MiB");
  EXPECT_EQ(format_size(0), "0 B");
  EXPECT_EQ(format_count(1'234'567), "1,234,567");
  EXPECT_EQ(format_percent(0.001), "<1%");
  EXPECT_EQ(format_percent(0.999), ">99%");
}

TEST(Text, SuggestsTheNearNameOrListsThemAll) {
  EXPECT_EQ(suggestion("kernal", {"copy", "kernel"}), "Did you mean 'kernel'?");
  EXPECT_EQ(suggestion("COYP", {"copy", "kernel"}), "Did you mean 'copy'?");
  EXPECT_EQ(suggestion("banana", {"copy", "kernel"}), "Use copy or kernel.");
}

TEST(Files, AFailedWriteLeavesTheOldFileAndNoLitter) {
  const Scratch scratch;
  const std::string path = scratch.write("file", "old");
  const std::string message = error_of([&] {
    replace_file(path, text_filler([](std::ostream& out) {
                   out << "half of the new" << std::flush;
                   throw bad_input("the disk is full");
                 }));
  });
  EXPECT_THAT(message, HasSubstr("the disk is full"));
  EXPECT_EQ(file_text(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

TEST(Files, WritingThroughALinkKeepsTheLink) {
  const Scratch scratch;
  std::filesystem::create_symlink(scratch.write("real", "old"), scratch / "link");
  replace_file(scratch / "link", text_filler("new"));
  EXPECT_TRUE(std::filesystem::is_symlink(scratch / "link"));
  EXPECT_EQ(file_text(scratch / "real"), "new");
}

TEST(Parallel, WorkWithinWorkUsesNoMoreThreadsThanCores) {
  std::atomic<unsigned> running = 0;
  std::atomic<bool> is_over = false;
  std::atomic<int> done = 0;
  parallel_for(8, [&](std::size_t /*outer*/) {
    parallel_for(8, [&](std::size_t /*inner*/) {
      // A caller that stops waiting goes on at once, though another thread has taken its core.
      if (++running > std::thread::hardware_concurrency() + 1) is_over = true;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      --running;
      ++done;
    });
  });
  EXPECT_EQ(done, 64);
  EXPECT_FALSE(is_over);
}

TEST(Parallel, DoesEachPieceOnceAndPassesOnAnError) {
  std::atomic<std::size_t> sum = 0;
  parallel_for(1000, [&](std::size_t i) { sum += i; });
  EXPECT_EQ(sum, 499'500);
  EXPECT_EQ(error_of([] {
              parallel_for(100, [](std::size_t i) {
                if (i == 57) throw bad_input("piece 57");
              });
            }),
            "piece 57");
}

TEST(Files, APendingFileIsNoMoreReadableThanItsTarget) {
  using std::filesystem::perms;
  const Scratch scratch;
  const std::string path = scratch.write("private", "old");
  std::filesystem::permissions(path, perms::owner_read | perms::owner_write | perms::group_read);
  replace_file(path, [](const std::filesystem::path& pending) {
    EXPECT_EQ(std::filesystem::status(pending).permissions(), perms::owner_read | perms::owner_write);
  });
  EXPECT_EQ(std::filesystem::status(path).permissions(),
            perms::owner_read | perms::owner_write | perms::group_read);
}

TEST(Text, FoldersAreTakenOutOfMessages) {
  EXPECT_EQ(without_folders("Cannot load '/home/alice/lib/x.so': 3 GB/s, see /tmp/a/log."),
            "Cannot load 'x.so': 3 GB/s, see log.");
}

TEST(Text, IsShortenedByCharactersAndNotByBytes) {
  EXPECT_EQ(shortened("abcd", 4), "abcd");
  EXPECT_EQ(shortened("abcde", 4), "abc…");
  EXPECT_EQ(shortened("前向传播阶段", 4), "前向传…");
}

TEST(Text, WrappingGoesOnAfterAWordThatIsTooLong) {
  EXPECT_EQ(wrapped("a/very/long/path is cut short\n  a command stays whole", 8),
            "a/very/long/path\nis cut\nshort\n  a command stays whole\n");
}

TEST(Text, NoControlCharacterReachesATerminal) {
  EXPECT_EQ(printable("a\x1B[2J\u009B2J\n5\u00A0µs"), "a [2J  2J\n5\u00A0µs");
}

}  // namespace
}  // namespace copyscope
