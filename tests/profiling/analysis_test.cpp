#include <bitset>

#include "profiling/analysis/totals.h"
#include "profiling/analysis/tracks.h"
#include "profiling/base/statistics.h"
#include "profiling/trace/builder.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

DeviceTotals totals_tick_by_tick(const Trace& trace, std::uint32_t device) {
  DeviceTotals totals{.id = device, .name = trace.device_name(device)};
  std::bitset<1000> busy;
  std::bitset<1000> kernel;
  std::bitset<1000> communication;
  std::bitset<1000> compute;
  std::array<std::bitset<1000>, 2> link;
  Interval span{1000, 0};
  for (EventId id = 0; id < trace.size(); ++id) {
    const Event event = trace.event(id);
    if (!is_gpu_work(event.kind) || event.place.device != device) continue;
    span = {std::min(span.start, event.start), std::max(span.end, event.end)};
    totals.copies += is_copy(event.kind) ? 1 : 0;
    totals.kernels += event.kind == EventKind::Kernel ? 1 : 0;
    for (Nanoseconds tick = event.start; tick < event.end; ++tick) {
      busy.set(tick);
      if (event.kind == EventKind::Kernel) kernel.set(tick);
      if (event.kind == EventKind::Kernel)
        (trace.text(event.name).starts_with("nccl") ? communication : compute).set(tick);
      if (is_transfer(event.kind)) link.at(static_cast<std::size_t>(event.kind)).set(tick);
    }
    if (!is_transfer(event.kind)) continue;
    DirectionTotals& direction = event.kind == EventKind::Upload ? totals.upload : totals.download;
    ++direction.copies;
    *direction.bytes += event.bytes;
    totals.pageable_copies += event.source == MemoryKind::Pageable ? 1 : 0;
  }
  const auto ticks = [](const std::bitset<1000>& set) { return static_cast<Nanoseconds>(set.count()); };
  totals.span = span.length();
  totals.idle = totals.span - ticks(busy);
  totals.kernel = ticks(kernel);
  totals.transfer = ticks(link[0] | link[1]);
  totals.overlap = ticks(kernel & (link[0] | link[1]));
  totals.compute = ticks(compute);
  totals.compute_overlap = ticks(compute & (link[0] | link[1]));
  totals.communication = ticks(communication);
  totals.upload.busy = ticks(link[0]);
  totals.download.busy = ticks(link[1]);
  return totals;
}

RC_GTEST_PROP(Totals, AgreeWithCountingEveryNanosecond, (std::uint32_t seed)) {
  const Trace trace = random_trace(seed, 80);
  for (const DeviceTotals& totals : device_totals(trace))
    RC_ASSERT(totals == totals_tick_by_tick(trace, totals.id));
}

TEST(Totals, OfAPartCutTheCopiesThatCrossItsEdges) {
  TraceBuilder builder;
  builder.add({.start = 0, .end = 100, .bytes = 1000, .place = {.device = 0}, .kind = EventKind::Upload}, 0);
  builder.add({.start = 150, .end = 160, .place = {.device = 0}, .kind = EventKind::Kernel}, 0);
  builder.add({.start = 220, .end = 230, .place = {.device = 0}, .kind = EventKind::Kernel}, 0);
  IntervalSet part;
  part.add({75, 110});
  part.add({200, 300});
  const DeviceTotals totals = device_totals(std::move(builder).finish(), TimeFilter(part)).at(0);
  EXPECT_EQ(totals.upload, (DirectionTotals{1, 250, 25}));
  EXPECT_EQ(totals.kernels, 1);
  EXPECT_EQ(totals.idle, 30);
}

TEST(Totals, ACopyOfUnknownSizeMakesTheBytesUnknown) {
  TraceBuilder builder;
  builder.add({.start = 0, .end = 5, .place = {.device = 0}, .kind = EventKind::Upload}, 0);
  builder.add({.start = 5, .end = 9, .bytes = 4, .place = {.device = 0}, .kind = EventKind::Upload}, 0);
  const DeviceTotals totals = device_totals(std::move(builder).finish()).at(0);
  EXPECT_EQ(totals.upload.bytes, std::nullopt);
  EXPECT_EQ(totals.download.bytes, 0);
}

TEST(Lanes, KernelsThatOverlapSlightlyShareARow) {
  const auto kernel_rows = [](Nanoseconds second_start) {
    TraceBuilder builder;
    for (const Nanoseconds start : {Nanoseconds{0}, second_start})
      builder.add({.start = start, .end = start + 100, .place = {.device = 0}, .kind = EventKind::Kernel}, 0);
    const auto index = index_lanes(std::move(builder).finish());
    std::vector<Nanoseconds> busy;
    for (const Row& row : std::ranges::find(index->tracks, "Kernels", &Track::label)->rows)
      busy.push_back(row.lanes.at(0).busy_before(row.lanes.at(0).size()));
    return busy;
  };
  EXPECT_EQ(kernel_rows(80), std::vector<Nanoseconds>{180});
  EXPECT_EQ(kernel_rows(50), (std::vector<Nanoseconds>{100, 100}));
}

RC_GTEST_PROP(Lanes, HoldGpuWorkByEngineStreamAndRankAndNoRowOverlapsItself, (std::uint32_t seed)) {
  const auto index = index_lanes(random_trace(seed, 80));
  std::vector<int> appearances(index->trace.size());
  for (const Track& track : index->tracks) {
    for (const Row& row : track.rows) {
      std::bitset<1000> taken;
      for (const Lane& lane : row.lanes) {
        for (std::size_t item = 0; item < lane.size(); ++item) {
          for (Nanoseconds tick = lane.time(item).start; tick < lane.time(item).end; taken.set(tick++))
            RC_ASSERT(!taken.test(tick));
          if (lane.event(item) == none) continue;
          RC_ASSERT(item_in(track, lane, item).time == item_for_event(index->trace, lane.event(item)).time);
          ++appearances[lane.event(item)];
        }
      }
    }
  }
  for (EventId id = 0; id < index->trace.size(); ++id) {
    const EventKind kind = index->trace.event(id).kind;
    const int views_of_work = index->rank_of(id) == none ? 2 : 3;
    if (kind != EventKind::Overhead) RC_ASSERT(appearances[id] == (is_gpu_work(kind) ? views_of_work : 1));
  }
}

TEST(Statistics, GivesTheMedianAndQuartiles) {
  EXPECT_EQ(summarize({50, 10, 40, 20, 9000}), (Timing{40, 20, 50, 5}));
  EXPECT_EQ(summarize({10, 30}), (Timing{20, 15, 25, 2}));
  EXPECT_EQ(summarize({7}), (Timing{7, 7, 7, 1}));
}

TEST(Statistics, StopsWhenTheMedianIsStableOrTheBudgetIsSpent) {
  std::vector<Nanoseconds> steady(6, 10 * millisecond);
  EXPECT_FALSE(enough_samples(steady));
  steady.push_back(10 * millisecond);
  EXPECT_TRUE(enough_samples(steady));

  std::vector<Nanoseconds> noisy;
  while (!enough_samples(noisy)) noisy.push_back((noisy.size() % 2 == 0 ? 5 : 15) * millisecond);
  EXPECT_EQ(noisy.size(), 60);
  EXPECT_FALSE(enough_samples({second, second}));
  EXPECT_TRUE(enough_samples({30 * second}));
}

}  // namespace
}  // namespace copyscope
