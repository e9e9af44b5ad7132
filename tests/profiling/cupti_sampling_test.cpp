// When the recorder looks at calls and compares uploads, on a clock of the test's own.
#include <bit>
#include <utility>

#include "profiling/formats/symbols.h"
#include "profiling/inject/rows.h"
#include "profiling/inject/sampling.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

const void* place(std::uintptr_t number) {
  return std::bit_cast<const void*>(number);
}

RC_GTEST_PROP(Looks, CostAtMostAFiftiethAndReachEveryLineAllThroughTheRun, ()) {
  const Nanoseconds cost = *rc::gen::inRange(1, 100) * microsecond;
  const Nanoseconds between = *rc::gen::inRange(2, 2000) * microsecond;
  const std::uint64_t lines = *rc::gen::inRange(1, 30);
  LookSchedule schedule;
  Nanoseconds spent = 0;
  std::set<std::uint64_t> seen_late;
  constexpr Nanoseconds length = 4 * second;
  std::uint64_t call = 0;
  for (Nanoseconds now = 0; now < length; now += between, ++call) {
    if (now < schedule.rests_until()) continue;
    schedule.note_look(call % lines, {now, now + cost});
    if (now > length / 2) seen_late.insert(call % lines);
    spent += cost;
    now += cost;
  }
  // The first look at each line is free, and the last batch is not paid off.
  RC_ASSERT(spent <= length / 50 + 128 * cost);
  RC_ASSERT(seen_late.size() == lines);
}

RC_GTEST_PROP(Windows, CoverWholeIterationsAllThroughTheRunInABoundedTime, ()) {
  const int uploads = *rc::gen::inRange(1, 6);
  const Bytes bytes = *rc::gen::inRange(1, 4096) * kibibyte;
  const Nanoseconds between = *rc::gen::inRange(200, 5000) * microsecond;
  constexpr Nanoseconds length = 20 * second;
  WindowSchedule schedule(0);
  Nanoseconds spent = 0;
  Nanoseconds last_window = 0;
  int compared = 0;
  int call = 0;
  for (Nanoseconds now = 0; now < length; now += between, ++call) {
    RC_ASSERT(!schedule.note_call(now));
    if (const std::optional<Interval> closed =
            schedule.note_repeated_upload(call % uploads, place(call % uploads), bytes, now)) {
      RC_ASSERT(std::exchange(compared, 0) == 2 * uploads);
      last_window = closed->start;
    }
    if (!schedule.may_read(bytes, now)) continue;
    ++compared;
    schedule.pay(bytes / 3);
    spent += bytes / 3;
    now += bytes / 3;
  }
  RC_ASSERT(spent <= length / 10);
  RC_ASSERT(last_window > length * 3 / 4);
}

TEST(Windows, WaitUntilAHugeUploadCanBeAffordedAndCloseWhenUploadsStop) {
  WindowSchedule schedule(0);
  schedule.note_repeated_upload(1, place(1), gibibyte, second);
  EXPECT_FALSE(schedule.is_open());
  schedule.note_repeated_upload(1, place(1), gibibyte, 6 * second);
  EXPECT_TRUE(schedule.may_read(gibibyte, 6 * second));
  for (int call = 0; call < 2000; ++call) schedule.note_call(6 * second);
  EXPECT_FALSE(schedule.is_open());
}

RC_GTEST_PROP(GraphWindows, LeaveOneLaunchInAHundredUntimedAtMostAndWaitForOtherThreads, ()) {
  const Nanoseconds between = *rc::gen::inRange(20, 20'000) * microsecond;
  const Nanoseconds others_work_until = *rc::gen::inRange(0, 500) * between;
  GraphSchedule schedule;
  std::string launches;
  for (Nanoseconds now = between; launches.size() < 20'000; now += between) {
    const GraphTracing tracing = schedule.note_launch(now, std::min(now, others_work_until));
    RC_ASSERT(tracing == GraphTracing::Whole || now >= others_work_until + 25 * millisecond);
    launches += "wndu"[static_cast<int>(tracing)];
    if (tracing == GraphTracing::Nodes) RC_ASSERT(schedule.needs_every_call(now));
    if (tracing == GraphTracing::Nothing)
      RC_ASSERT(launches.ends_with("wndu") &&
                200 * std::ranges::count(launches, 'u') <= std::ssize(launches));
  }
  RC_ASSERT(std::ranges::count(launches, 'u') > 0);
  RC_ASSERT(launches.find("nw") == std::string::npos && launches.find("dw") == std::string::npos);
}

TEST(Widening, IsToldFromTheValues) {
  const auto widening = []<class Value>(Value (*value_at)(int)) {
    std::vector<Value> values;
    values.reserve(4096);
    for (int i = 0; i < 4096; ++i) values.push_back(value_at(i));
    return widening_of(values.data(), std::ssize(values) * Bytes{sizeof(Value)});
  };
  EXPECT_EQ(widening(+[](int i) { return static_cast<float>(i % 256); }), 4);
  EXPECT_EQ(widening(+[](int i) { return static_cast<float>(i % 1024) / 8; }), 2);
  EXPECT_EQ(widening(+[](int i) { return static_cast<double>(static_cast<float>(i) / 7); }), 2);
  EXPECT_EQ(widening(+[](int i) { return std::int64_t{i}; }), 2);
  EXPECT_EQ(widening(+[](int i) { return static_cast<float>(i) / 7; }), 1);
  EXPECT_EQ(widening(+[](int /*i*/) { return 0.0F; }), 1);
  EXPECT_EQ(widening_of(place(8), mebibyte), 1) << "A wrong address is no crash.";
}

TEST(Operators, AreReadFromPyTorchsSymbols) {
  EXPECT_EQ(operator_of_symbol("_ZN2at4_ops5copy_4callERNS_6TensorERKS2_b"), "aten::copy_");
  EXPECT_EQ(operator_of_symbol("_ZN2at4_ops15to_dtype_layout4callERKNS_6TensorE"), "aten::to");
  EXPECT_EQ(operator_of_symbol("_ZN2at4_ops12index_Tensor4callERKNS_6TensorE"), "aten::index");
  EXPECT_EQ(operator_of_symbol("_ZN2at4_ops5copy_10redispatchEN3c10"), "");
  EXPECT_EQ(operator_of_symbol("_ZN2at4_ops99x"), "");
}

}  // namespace
}  // namespace copyscope
