// Joining the traces of a job's ranks: their events, their clocks and their GPUs.
#include <random>

#include "profiling/analysis/totals.h"
#include "profiling/structure/ranks.h"
#include "profiling/trace/merge.h"
#include "tests/support/made_job.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

/// All that an event is, with texts and times in place of numbers that a merge changes.
auto told_in_full(const Trace& trace, EventId id, Nanoseconds shift) {
  const Event event = trace.event(id);
  const EventId call = trace.columns().call[id];
  return std::tuple(event.start + shift, event.end + shift, event.bytes, event.kind, trace.text(event.name),
                    trace.text(event.group), event.merged, event.source, event.place.thread,
                    event.place.stream, call == none ? -1 : trace.columns().start[call] + shift);
}

RC_GTEST_PROP(Merging, KeepsEveryEventAndItsCallAndKeepsProcessesApart, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  std::vector<TracePart> parts;
  std::vector<decltype(told_in_full({}, 0, 0))> expected;
  std::size_t with_events = 0;
  for (std::uint32_t i = 0; i < 2 + seed % 4; ++i) {
    // Now and then there are enough events for several slices.
    const TracePart& part =
        parts.emplace_back(TracePart{random_trace(random(), seed % 16 == 1 ? 30'000 : 60),
                                     i == 0 ? 0 : static_cast<Nanoseconds>(random() % 1500)});
    for (EventId id = 0; id < part.trace.size(); ++id)
      expected.push_back(told_in_full(part.trace, id, part.start));
    with_events += part.trace.size() > 0 ? 1 : 0;
  }
  const Trace whole = merge_traces(std::move(parts));
  decltype(expected) found;
  std::set<std::uint32_t> processes;
  for (EventId id = 0; id < whole.size(); ++id) {
    found.push_back(told_in_full(whole, id, 0));
    processes.insert(whole.place(id).process);
  }
  std::ranges::sort(expected);
  std::ranges::sort(found);
  RC_ASSERT(std::ranges::equal(found, expected));
  RC_ASSERT(processes.size() == with_events);
}

MadeJob jittery_job(std::size_t ranks, std::mt19937& random) {
  return made_training(ranks, 20, [&](MadeProgram& program, std::size_t /*rank*/, int /*iteration*/) {
    program.pause(static_cast<Nanoseconds>(random() % 2'000'000));
    program.kernel("step", 3 * millisecond);
  });
}

void expect_collectives_end_together(const Trace& trace, std::size_t count, std::size_t ranks) {
  const Collectives collectives(trace);
  ASSERT_EQ(collectives.meetings().size(), count);
  for (const Meeting& meeting : collectives.meetings()) {
    ASSERT_EQ(meeting.kernels.size(), ranks);
    for (const EventId kernel : meeting.kernels)
      ASSERT_EQ(trace.columns().end[kernel], trace.columns().end[meeting.last()]);
  }
}

TEST(Clocks, OfDifferentMachinesAreAlignedWhetherTheyDifferByMicrosecondsOrDays) {
  std::mt19937 random(1);
  for (const Nanoseconds most : {300 * microsecond, 40 * millisecond, 200'000 * second}) {
    for (const bool names_machines : {true, false}) {
      MadeJob job = jittery_job(6, random);
      if (names_machines) job.identify(2);
      job.clocks = {0, 0, most, most, -most / 2, -most / 2};
      ImportFacts facts;
      expect_collectives_end_together(join_ranks(std::move(job).traces(), facts), 20, 6);
      EXPECT_THAT(facts.diagnostics, ElementsAre(testing::Field(&Diagnostic::code, "clocks-aligned")));
    }
  }
}

TEST(Clocks, ATraceThatBeginsSomeCollectivesLaterIsPairedWithTheRightOnes) {
  std::mt19937 random(2);
  MadeJob job = jittery_job(2, random);
  job.identify(1);
  job.clocks[1] = 7 * millisecond;
  std::vector<RankTrace> ranks = std::move(job).traces();
  const Trace whole = ranks[1].trace;
  TraceBuilder later;
  for (EventId id = 0, seen = 0; id < whole.size(); ++id) {
    Event event = whole.event(id);
    if (!whole.is_communication(id) || ++seen <= 5) continue;
    event.name = later.intern(whole.text(event.name));
    event.group = later.intern(whole.text(event.group));
    later.add(event, 0);
  }
  later.shift(later.since(0), whole.tables().origin);
  ranks[1].trace = std::move(later).finish();
  ImportFacts facts;
  expect_collectives_end_together(join_ranks(std::move(ranks), facts), 15, 2);
}

RC_GTEST_PROP(Matching, TellsGroupsApartThatTheTraceDoesNotName, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  MadeJob job(6);
  job.identify(6);
  job.names_groups = false;
  for (int i = 0; i < 5; ++i) {
    for (MadeProgram& rank : job.ranks)
      rank.kernel("layer", static_cast<Nanoseconds>(1'000'000 + random() % 300'000));
    for (std::size_t group = 0; group < 3; ++group)
      job.all_reduce(static_cast<Nanoseconds>(1 + 2 * group) * millisecond, MadeProgram::legacy, 2 * group,
                     2);
    for (MadeProgram& rank : job.ranks) rank.kernel("head", 3 * millisecond);
    job.all_reduce(2 * millisecond);
  }
  for (MadeProgram& rank : job.ranks) rank.sync();
  const Trace trace = std::move(job).finish();
  const Collectives collectives(trace);
  std::map<std::size_t, int> sizes;
  for (const Meeting& meeting : collectives.meetings()) {
    ++sizes[meeting.kernels.size()];
    for (const EventId kernel : meeting.kernels)
      RC_ASSERT(trace.columns().end[kernel] == trace.columns().end[meeting.last()]);
  }
  RC_ASSERT(sizes[2] == 15 && sizes[6] == 5 && sizes.size() == 2U);
}

/// Two ranks with no collectives, whose kernels run at the same time or in turns.
MadeJob two_workers(bool at_once) {
  MadeJob job(2);
  if (!at_once) job.ranks[1].pause(2 * millisecond);
  for (MadeProgram& rank : job.ranks) {
    for (int i = 0; i < 5; ++i) {
      rank.kernel("work", millisecond);
      rank.sync();
      rank.pause(3 * millisecond);
    }
  }
  return job;
}

std::size_t gpus_of(MadeJob job) {
  return device_totals(std::move(job).finish()).size();
}

TEST(GpuIdentity, IsByUuidThenByMachineAndThenByWhatRanAtOnce) {
  MadeJob shared = two_workers(true);
  for (MadeProgram& rank : shared.ranks) rank.builder().identify({.device = 0}, "the same");
  EXPECT_EQ(gpus_of(std::move(shared)), 1);
  MadeJob with_uuids = two_workers(false);
  with_uuids.identify(2);
  EXPECT_EQ(gpus_of(std::move(with_uuids)), 2);
  MadeJob on_two_machines = two_workers(false);
  on_two_machines.ranks[0].builder().identify({}, "one");
  on_two_machines.ranks[1].builder().identify({}, "other");
  EXPECT_EQ(gpus_of(std::move(on_two_machines)), 2);
  EXPECT_EQ(gpus_of(two_workers(true)), 2);
  EXPECT_EQ(gpus_of(two_workers(false)), 1);
  EXPECT_EQ(gpus_of(job_with_late_rank(2, 1)), 2)
      << "their kernels take turns, but their collectives end together";
}

/// For each peer copy, the GPU that ran it, its source and its destination.
std::vector<std::array<std::uint32_t, 3>> peer_copies_of(MadeJob job) {
  const Trace trace = std::move(job).finish();
  std::vector<std::array<std::uint32_t, 3>> ends;
  for (EventId id = 0; id < trace.size(); ++id) {
    if (const Event event = trace.event(id); event.kind == EventKind::PeerCopy)
      ends.push_back({event.place.device, event.from_device, event.to_device});
  }
  return ends;
}

TEST(GpuIdentity, TheFarEndOfAPeerCopyIsTheGpuThatAnotherRankWorksOn) {
  for (const bool has_uuids : {false, true}) {
    MadeJob job(2);
    for (const std::uint32_t own : {0U, 1U}) {
      TraceBuilder& rank = job.ranks[own].builder();
      if (has_uuids) rank.identify({.device = own}, "gpu " + std::to_string(own));
      const Place place{.device = own, .stream = 1};
      rank.add({.end = 5,
                .bytes = 8,
                .place = place,
                .kind = EventKind::PeerCopy,
                .from_device = own,
                .to_device = 1 - own},
               0);
      for (Nanoseconds i = 1; i <= 10; ++i)
        rank.add({.start = i * i * millisecond,
                  .end = (i * i + 1) * millisecond,
                  .place = place,
                  .name = rank.intern("ncclDevKernel_AllReduce_Sum_f32_RING_LL"),
                  .kind = EventKind::Kernel},
                 0);
    }
    EXPECT_THAT(peer_copies_of(std::move(job)), ElementsAre(ElementsAre(0, 0, 1), ElementsAre(1, 1, 0)));
  }
}

TEST(GpuIdentity, APeerCopyKeepsBothEndsWhenItsGpusAreNumberedAnew) {
  MadeJob job = two_workers(true);
  job.identify(1);
  for (MadeProgram& rank : job.ranks)
    rank.builder().add({.end = 5,
                        .bytes = 8,
                        .place = {.device = 0, .stream = 1},
                        .kind = EventKind::PeerCopy,
                        .from_device = 0,
                        .to_device = 1},
                       0);
  EXPECT_THAT(peer_copies_of(std::move(job)), ElementsAre(ElementsAre(0, 0, 2), ElementsAre(1, 1, 3)));
}

TEST(Joining, RanksThatAreMissingOrOfAnotherRunAreNamed) {
  std::vector<RankTrace> ranks = job_with_late_rank(4, 0).traces();
  ranks.erase(ranks.begin() + 1);
  ImportFacts facts;
  EXPECT_THAT(ranks_of(join_ranks(std::move(ranks), facts)),
              ElementsAre(testing::Field(&Rank::number, 0), testing::Field(&Rank::number, 2),
                          testing::Field(&Rank::number, 3)));
  EXPECT_THAT(facts.diagnostics.at(0).message, HasSubstr("at least 4 ranks, and only 3"));

  MadeJob apart = two_workers(true);
  apart.clocks[1] = 60 * second;
  facts = {};
  join_ranks(std::move(apart).traces(), facts);
  EXPECT_EQ(facts.diagnostics.at(0).code, "not-at-once");
}

TEST(Joining, OfSeveralCyclesOfTheSameRanksTheLastIsReadAndTheRestAreNamed) {
  std::vector<RankTrace> files = job_with_late_rank(2, 0, 5).traces();
  MadeJob later = job_with_late_rank(2, 0, 7);
  later.clocks = {10 * second, 10 * second};
  std::ranges::move(std::move(later).traces(), std::back_inserter(files));
  ImportFacts facts;
  expect_collectives_end_together(join_ranks(std::move(files), facts), 7, 2);
  EXPECT_THAT(facts.diagnostics, ElementsAre(testing::Field(&Diagnostic::code, "earlier-traces")));
}

TEST(Clocks, ThatNoCollectiveTiesTogetherAreNamed) {
  MadeJob job(2);
  job.identify(1);
  for (const std::size_t rank : {0, 1}) job.all_reduce(millisecond, MadeProgram::legacy, rank, 1);
  ImportFacts facts;
  join_ranks(std::move(job).traces(), facts);
  EXPECT_THAT(facts.diagnostics, ElementsAre(testing::Field(&Diagnostic::code, "clocks-unaligned")));
}

}  // namespace
}  // namespace copyscope
