#include <sstream>

#include "profiling/formats/csv.h"
#include "profiling/trace/builder.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

TEST(TraceBuilder, SortsJoinsAndCountsFromItsOwnStart) {
  constexpr Nanoseconds epoch = 1'712'195'495'506'161'288;
  TraceBuilder builder;
  const Place host{.process = 9, .thread = 4};
  builder.add({.start = epoch + 30,
               .end = epoch + 90,
               .bytes = 8,
               .place = {9, none, 0, 13},
               .kind = EventKind::Upload},
              7);
  builder.add_link({.stream = {.process = 9, .stream = 13}, .correlation = 8});
  builder.add({.start = epoch + 25, .end = epoch + 95, .place = host}, 8);
  builder.add({.start = epoch + 10, .end = epoch + 20, .place = host}, 7);
  builder.add({.start = epoch + 5, .end = epoch + 6, .place = {.process = 10, .thread = 5}}, 7);
  builder.add_mark({epoch + 12, 4, builder.intern("Copy"), 3});
  builder.name_stream({9, none, 0, 13}, "0");
  builder.cover(epoch, epoch + 100);
  const Trace trace = std::move(builder).finish();

  EXPECT_THAT(trace.columns().start.to_vector(), ElementsAre(5, 10, 25, 30));
  EXPECT_EQ(trace.length(), 100);
  EXPECT_EQ(trace.columns().call[3], 1) << "the other process's call has the same correlation id";
  EXPECT_THAT(trace.work_of(1), ElementsAre(3));
  EXPECT_EQ(trace.text(trace.event(3).step), "Copy");
  EXPECT_EQ(trace.event(3).chunk, 3);
  EXPECT_EQ(trace.event(2).kind, EventKind::Sync);
  EXPECT_EQ(trace.stream_name(trace.place(2)), "0");
}

TEST(TraceBuilder, CountsAnEventThatEndsBeforeItStartsAsLost) {
  TraceBuilder builder;
  builder.add({.start = 10, .end = 5}, 0);
  const Trace trace = std::move(builder).finish();
  EXPECT_EQ(trace.size(), 0);
  EXPECT_EQ(trace.tables().lost.untimed, 1);
}

TEST(Trace, RefusesColumnsThatPointOutsideItsTables) {
  const Trace good = random_trace(3, 50);
  ASSERT_GT(good.size(), 0);
  EditableEvents columns = editable_copy(good.columns());
  columns.name[0] = 1000;
  EXPECT_THAT(error_of([&] { const Trace bad(good.tables(), columns); }), HasSubstr("contradict"));
}

TEST(Csv, TextStaysText) {
  std::ostringstream out;
  CsvWriter csv(out);
  for (const char* text : {"=1+1", "a,\"b\"", "-x", "plain"}) csv.text(text);
  csv.integer(-3);
  csv.integer(std::nullopt);
  csv.end_row();
  EXPECT_EQ(out.str(), "'=1+1,\"a,\"\"b\"\"\",'-x,plain,-3,\r\n");
}

}  // namespace
}  // namespace copyscope
