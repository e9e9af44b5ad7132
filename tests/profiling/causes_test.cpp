#include "profiling/analysis/event_query.h"
#include "profiling/analysis/totals.h"
#include "profiling/analysis/tracks.h"
#include "profiling/trace/builder.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

/// A trace that is written by hand, in microseconds.
class Causes : public testing::Test {
 protected:
  std::uint32_t call(const char* name, int start, int end) {
    builder_.add({.start = start * microsecond,
                  .end = end * microsecond,
                  .place = {.thread = 1},
                  .name = builder_.intern(name)},
                 ++calls_);
    return calls_;
  }

  void work(EventKind kind, std::uint32_t stream, int start, int end, std::uint32_t call,
            std::uint32_t device = 0) {
    builder_.add({.start = start * microsecond,
                  .end = end * microsecond,
                  .place = {.device = device, .stream = stream},
                  .kind = kind},
                 call);
  }

  TraceBuilder& builder() { return builder_; }

  const LaneIndex& finish() { return *(index_ = index_lanes(std::move(builder_).finish())); }

  /// The idle shares of device 0, in microseconds.
  std::map<std::string, Nanoseconds> idleness() const {
    std::map<std::string, Nanoseconds> shares;
    const std::vector<TimeBudget> budgets = index_->explainer->budgets();
    for (const TimeShare& share : budgets.at(0).shares) {
      if (is_idle(share.cause))
        shares[share.call.empty() ? std::string(name_of(share.cause)) : share.call] =
            share.time / microsecond;
    }
    return shares;
  }

 private:
  TraceBuilder builder_;
  std::uint32_t calls_ = 0;
  std::shared_ptr<const LaneIndex> index_;
};

using Shares = std::map<std::string, Nanoseconds>;

TEST_F(Causes, AGapIsSplitByWhatTheHostDid) {
  work(EventKind::Kernel, 1, 5, 100, call("cudaLaunchKernel", 0, 3));
  call("cudaFree", 50, 130);
  work(EventKind::Upload, 1, 206, 300, call("cudaMemcpyAsync", 200, 204));
  call("cudaDeviceSynchronize", 210, 302);
  const LaneIndex& index = finish();
  EXPECT_EQ(
      idleness(),
      (Shares{{"cudaFree", 30}, {"host-busy", 70}, {"launch-latency", 11}, {"cudaDeviceSynchronize", 2}}));
  EXPECT_EQ(index.explainer->worst_gap(0, {Cause::HostBlocked, "cudaFree"}),
            (Interval{100 * microsecond, 206 * microsecond}));
}

TEST_F(Causes, TheTracersWorkIsNotTheHosts) {
  const auto overhead = [&](std::string_view name, int start, int end, std::uint32_t thread = 1) {
    builder().add({.start = start * microsecond,
                   .end = end * microsecond,
                   .place = {.thread = thread},
                   .name = builder().intern(name),
                   .kind = EventKind::Overhead},
                  0);
  };
  work(EventKind::Kernel, 1, 0, 100, call("cudaLaunchKernel", 0, 1));
  overhead(looking_at_call, 90, 120);
  overhead("tracing", 120, 150, 2);
  overhead("loading a kernel", 150, 160);
  overhead(looking_at_call, 210, 250);
  work(EventKind::Upload, 1, 260, 300, call("cudaMemcpy", 200, 300));
  EXPECT_EQ(finish().explainer->budgets().at(0).worst_idleness().cause, Cause::HostBusy);
  EXPECT_EQ(idleness(), (Shares{{"tracer", 60}, {"host-busy", 80}, {"cudaMemcpy", 20}}));
}

TEST_F(Causes, AnEventIsFollowedThroughAnIdleStreamToAnotherGpu) {
  work(EventKind::Kernel, 9, 0, 500, call("cudaLaunchKernel", 0, 1), 1);
  builder().add_link({CallLink::Type::Records, {.stream = 9}, call("cudaEventRecord", 1, 2), 7});
  builder().add_link({CallLink::Type::StreamWaits, {.stream = 2}, call("cudaStreamWaitEvent", 2, 3), 7});
  builder().add_link({CallLink::Type::Records, {.stream = 2}, call("cudaEventRecord", 3, 4), 8});
  builder().add_link({CallLink::Type::StreamWaits, {.stream = 1}, call("cudaStreamWaitEvent", 4, 5), 8});
  work(EventKind::Upload, 1, 503, 600, call("cudaMemcpyAsync", 5, 6));
  const LaneIndex& index = finish();
  EXPECT_EQ(idleness(), (Shares{{"host-busy", 5}, {"event", 498}}));
  EXPECT_EQ(index.explainer->wait_of(index.trace.size() - 1), (Wait{WaitReason::Event, 1}));
}

TEST_F(Causes, OnlyAStreamThatMeetsTheLegacyStreamWaitsForIt) {
  builder().order_stream({.stream = 7}, StreamOrder::Legacy);
  builder().order_stream({.stream = 1}, StreamOrder::Blocking);
  work(EventKind::Kernel, 7, 0, 100, call("cudaLaunchKernel", 0, 1));
  work(EventKind::Upload, 1, 104, 200, call("cudaMemcpyAsync", 1, 2));
  work(EventKind::Download, 2, 900, 950, call("cudaMemcpyAsync", 2, 3));
  finish();
  EXPECT_EQ(idleness(), (Shares{{"default-stream", 4}, {"unknown", 700}}));
}

TEST_F(Causes, ABlockingCopyIsSplitIntoWaitingAndMoving) {
  work(EventKind::Kernel, 1, 2, 900, call("cudaLaunchKernel", 0, 1));
  work(EventKind::Download, 1, 903, 950, call("cudaMemcpy", 10, 960));
  const LaneIndex& index = finish();
  const BlockingSplit split = index.explainer->split_of(2).value();
  EXPECT_EQ(split.waiting, 890 * microsecond);
  EXPECT_EQ(split.moving, 60 * microsecond);
  EXPECT_EQ(split.blocker, 1);
  EXPECT_FALSE(index.explainer->split_of(0));
}

RC_GTEST_PROP(Budgets, AddUpToTheRunOrToAnyPartOfIt,
              (std::uint32_t seed, std::uint16_t from, std::uint16_t length)) {
  const Trace trace = random_trace(seed, 80);
  const Explainer explainer(trace);
  for (const TimeBudget& budget : explainer.budgets()) RC_ASSERT(budget.total() == trace.length());
  IntervalSet part;
  part.add({from % 400, from % 400 + 1 + length % 100});
  part.add({600, 601 + length % 300});
  for (const TimeBudget& budget : explainer.budgets(TimeFilter(part)))
    RC_ASSERT(budget.total() == part.length());
}

RC_GTEST_PROP(Budgets, AGapsPartsCoverIt, (std::uint32_t seed)) {
  const auto index = index_lanes(random_trace(seed, 60));
  for (const Track& track : index->tracks) {
    if (track.group != TrackGroup::Summary) continue;
    const Lane& gaps = track.rows[0].lanes[1];
    for (std::size_t gap = 0; gap < gaps.size(); ++gap) {
      Nanoseconds reached = gaps.time(gap).start;
      for (const GapPart& part : index->explainer->parts_of(track.device, gaps.time(gap)))
        RC_ASSERT(std::exchange(reached, part.time.end) == part.time.start && is_idle(part.cause));
      RC_ASSERT(reached == gaps.time(gap).end);
    }
    const std::vector<DeviceTotals> totals = device_totals(index->trace);
    const DeviceTotals& own = *std::ranges::find(totals, track.device, &DeviceTotals::id);
    RC_ASSERT(gaps.busy_before(gaps.size()) == index->trace.length() - (own.span - own.idle));
    RC_ASSERT(track.rows[0].lanes[0].busy_before(track.rows[0].lanes[0].size()) == own.overlap);
  }
}

RC_GTEST_PROP(EventLinks, KeepWhatAPlainVectorKeeps, (std::uint32_t seed)) {
  constexpr EventId events = 100'000;
  std::mt19937 random(seed);
  EventLinks links(events);
  std::vector<EventId> expected(events, none);
  for (int i = 0; i < 200; ++i) {
    const auto id = static_cast<EventId>(1000 * (random() % 100) + random() % 2);
    // These lie on both sides of what 2 bytes hold.
    constexpr std::array<std::int64_t, 9> distances{0,      1,       -1,     32'767, -32'767,
                                                    32'768, -32'768, 70'000, events};
    const std::int64_t other = id + distances.at(random() % distances.size());
    expected[id] = other >= 0 && other < events ? static_cast<EventId>(other) : none;
    links.set(id, expected[id]);
  }
  std::vector<EventId> kept(events);
  for (EventId id = 0; id < events; ++id) kept[id] = links[id];
  RC_ASSERT(kept == expected);
}

RC_GTEST_PROP(Queries, FindWhatLookingAtEachEventFinds, (std::uint32_t seed)) {
  const Trace trace = random_trace(seed, 200);
  const auto agrees = [&](const char* query, const std::function<bool(const Event&)>& wanted) {
    std::vector<EventId> expected;
    for (EventId id = 0; id < trace.size(); ++id) {
      if (wanted(trace.event(id))) expected.push_back(id);
    }
    RC_ASSERT(EventQuery(query).find_in(trace) == expected);
  };
  agrees(" UPLOAD  > 1 KiB ",
         [](const Event& each) { return each.kind == EventKind::Upload && each.bytes > 1024; });
  agrees("name1 -kernel <=20ns", [&](const Event& each) {
    return trace.text(each.name) == "name1" && each.kind != EventKind::Kernel && each.duration() <= 20;
  });
  agrees("Stream  one pinned",
         [](const Event& each) { return each.place.stream == 1 && each.source == MemoryKind::Pinned; });
}

TEST(Queries, SortStablyWithUnknownsLastAndCanBeCancelled) {
  const Trace trace = random_trace(11, 400'000);
  ASSERT_GT(trace.size(), 66'000);
  std::vector<EventId> sorted = EventQuery("").find_in(trace);
  std::vector<EventId> expected = sorted;
  std::ranges::stable_sort(expected, std::greater(), [&](EventId id) { return trace.columns().bytes[id]; });
  const Task task = Task::watched();
  sort_events(trace, sorted, EventField::Size, true, task);
  EXPECT_TRUE(sorted == expected);
  EXPECT_GT(task.done(), 0.3);
  task.cancel();
  EXPECT_THROW(sort_events(trace, sorted, EventField::Name, false, task), Stopped);
  EXPECT_THAT(error_of([] { const EventQuery query(">3parsecs"); }), HasSubstr("parsecs"));
}

}  // namespace
}  // namespace copyscope
