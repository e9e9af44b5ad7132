// Recordings in which the recorder looked at only a sample of the calls.
#include "profiling/trace/sampled.h"

#include "engine/app/session/session_file.h"
#include "profiling/analysis/buffer_table.h"
#include "profiling/analysis/program_summary.h"
#include "tests/support/advice.h"
#include "tests/support/made_program.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

constexpr std::int64_t on_device = std::int64_t{1} << 40;
constexpr std::int64_t on_host = std::int64_t{1} << 44;

void add_overhead(TraceBuilder& builder, std::string_view name, Interval time) {
  builder.add({.start = time.start,
               .end = time.end,
               .place = {.thread = 1},
               .name = builder.intern(name),
               .kind = EventKind::Overhead},
              0);
}

RC_GTEST_PROP(Lookalikes, GetTheirTrueLinesInAnyLoopOrNone, ()) {
  // Each line uploads, downloads, waits or launches, and many look alike.
  auto lines = *rc::gen::resize(
      10, rc::gen::container<std::vector<int>>(rc::gen::resize(100, rc::gen::inRange(0, 4))));
  lines.insert(lines.end(), {0, 3});
  const Trace trace = with_sites_of_lookalikes(made_loop(12, [&](MadeProgram& program, int iteration) {
    for (std::size_t line = 0; line < lines.size(); ++line) {
      if (lines[line] < 2) program.copy(static_cast<EventKind>(lines[line]), kibibyte, MemoryKind::Pinned);
      if (lines[line] == 2) program.sync();
      if (lines[line] == 3) program.kernel("step", microsecond);
      if (iteration >= 3 && iteration < 5 && lines[line] < 3) program.site(std::to_string(line));
    }
  }));
  std::size_t call = 0;
  for (EventId id = 1; id < trace.size() && call < 11 * lines.size(); ++id) {
    const Event event = trace.event(id);
    if (!is_call(event.kind)) continue;
    const std::size_t line = call++ % lines.size();
    if (call <= 3 * lines.size()) continue;
    RC_ASSERT(event.step == 0U || trace.text(event.step) == std::to_string(line));
    RC_ASSERT(event.step != 0U || lines[line] == 3 || std::ranges::count(lines, lines[line]) > 1);
  }
}

RC_GTEST_PROP(ReadingPauses, AreCutWhereNoGpuWorksAndChangeNoWork, ()) {
  constexpr int length = 200;
  std::array<std::vector<bool>, 2> covered{std::vector<bool>(length), std::vector<bool>(length)};
  TraceBuilder builder;
  builder.cover(0, length);
  for (int count = *rc::gen::inRange(0, 20); count > 0; --count) {
    const int start = *rc::gen::inRange(0, length);
    const int end = std::min(length, start + *rc::gen::inRange(0, 30));
    const bool reads = *rc::gen::arbitrary<bool>();
    std::fill(covered.at(reads ? 1 : 0).begin() + start, covered.at(reads ? 1 : 0).begin() + end, true);
    if (reads) add_overhead(builder, reading_back, {start, end});
    if (!reads)
      builder.add(
          {.start = start, .end = end, .place = {.device = 0, .stream = 1}, .kind = EventKind::Kernel}, 0);
  }
  const Trace trace = std::move(builder).finish();
  const Trace cut = without_time(trace, reading_pauses(trace));
  Nanoseconds paused = 0;
  for (int time = 0; time < length; ++time) paused += covered[1][time] && !covered[0][time] ? 1 : 0;
  RC_ASSERT(cut.length() == length - paused);
  for (EventId id = 0; id < trace.size(); ++id)
    RC_ASSERT(trace.event(id).kind != EventKind::Kernel ||
              cut.event(id).duration() == trace.event(id).duration());
}

/// Its iterations from 10 to 12 are in a window, where the host waits before each upload and compares it.
Trace sampled_round_trip() {
  return with_sites_of_lookalikes(made_loop(40, [](MadeProgram& program, int i) {
    const bool is_watched = i >= 10 && i <= 12;
    const Nanoseconds start = program.now();
    if (i == 0) {
      program.call("cudaMalloc");
      program.detail(Detail::TargetAddress, on_device);
      program.detail(Detail::Size, 16 * mebibyte);
    }
    if (is_watched) program.pause(5 * millisecond);
    for (const EventKind direction : {EventKind::Upload, EventKind::Download}) {
      const bool up = direction == EventKind::Upload;
      program.copy(direction, 16 * mebibyte, MemoryKind::Pageable);
      if (is_watched || i < 2) {
        program.site(up ? "a.cu:1" : "a.cu:3");
        program.detail(up ? Detail::TargetAddress : Detail::SourceAddress, on_device);
      }
      if (is_watched && up) program.detail(Detail::Repeated, static_cast<int>(Repeat::Same));
      if (up) program.kernel("step", 100 * microsecond);
    }
    if (is_watched)
      add_overhead(program.builder(), evidence_window,
                   {start + microsecond, program.now() - 2 * microsecond});
  }));
}

TEST(WatchedIterations, AreInNoFigureOfTheLoop) {
  const Structure structure(std::make_shared<const Trace>(sampled_round_trip()));
  const Loop& loop = structure.lead().loops.at(0);
  EXPECT_THAT(loop.watched, ElementsAre(10, 11, 12));
  EXPECT_NEAR(loop.mean(), loop.time.median, loop.time.median / 100.0);
  EXPECT_TRUE(loop.counts(loop.slowest()));
  const ProgramSummary summary = summarize_program(structure, Explainer(structure.trace()));
  EXPECT_EQ(summary.devices.at(0).kernels, loop.counted());
  EXPECT_LT(summary.devices.at(0).idle, summary.counted_time / 50);
}

TEST(ASampledRoundTrip, ComesBeforePinningAsAQuestionAndCountsEveryCopy) {
  const Advisor advisor = advisor_of_trace(sampled_round_trip());
  ASSERT_THAT(rules_in(advisor), ElementsAre("round-trip", "pageable-memory", "round-trip"));
  const Finding& first = advisor.advice().findings[0];
  EXPECT_THAT(first.needs, ElementsAre(Need::ChangesAreKnown));
  EXPECT_EQ(first.site, "a.cu:1");
  EXPECT_EQ(first.uploads.all.count(UploadEffect::RoundTrip), 3);
  EXPECT_NEAR(first.iteration_saving.value_or(0), 16 * mebibyte / 10.0, 50 * microsecond);
  EXPECT_THAT(advisor.advice().findings[2].needs, testing::Contains(Need::HostSkipsResult));

  const BufferTotals image =
      buffer_table(Structure(std::make_shared<const Trace>(sampled_round_trip()))).rows.at(0);
  EXPECT_EQ(image.uploaded, 16 * mebibyte * 40);
  EXPECT_EQ(image.needless, 16 * mebibyte * 39);
  EXPECT_EQ(image.life.at(0).effect, UploadEffect::RoundTrip);
}

// A plain recording, from an H200, of a round trip whose data the host changes once in 120 iterations.
TEST(ARealSample, AsksBeforeItDropsAnUploadAndNamesItsLine) {
  const Trace trace = unpack_trace(*load_session(source_file("tests/data/sampled.copyscope")).run({}).trace);
  const Finding first = advisor_of_trace(trace).advice().findings.at(0);
  EXPECT_EQ(first.form, Form::ReturnWhenChanged);
  EXPECT_FALSE(first.is_checked());
  EXPECT_THAT(first.site, testing::EndsWith(" in round_trip"));
  const BufferTotals image = buffer_table(Structure(std::make_shared<const Trace>(trace))).rows.at(0);
  EXPECT_EQ(image.uploaded, 4 * mebibyte * 121);
  EXPECT_LT(image.compared, 20);
  EXPECT_EQ(image.life.at(1).kernel_effect, KernelEffect::Changes);
}

TEST(TheSameBytes, InANewAllocationEachTimeCouldBeKeptOnTheGpu) {
  const Advice advice = advisor_of_trace(made_loop(40, [](MadeProgram& program, int i) {
                          for (const char* call : {"cudaMalloc", "cudaMemcpy", "cudaFree"}) {
                            if (traits_of(call).copies())
                              program.copy(EventKind::Upload, 16 * mebibyte, MemoryKind::Pinned);
                            if (!traits_of(call).copies()) program.call(call);
                            program.site(call);
                            program.detail(Detail::TargetAddress, on_device);
                            if (!traits_of(call).copies()) program.detail(Detail::Size, 16 * mebibyte);
                            if (traits_of(call).copies() && i % 10 == 5)
                              program.detail(Detail::SentBefore, 1);
                          }
                          program.kernel("step", 50 * microsecond);
                        })).advice();
  const Finding* finding = advice.find("repeated-transfer");
  ASSERT_NE(finding, nullptr);
  EXPECT_THAT(finding->needs, ElementsAre(Need::HostLeavesData));
  EXPECT_EQ(finding->figures.copies, 39);
}

TEST(ALine, IsNeverCheckedForOnlyOneOfTheBuffersThatItsPointerStandsFor) {
  const Advisor advisor = advisor_of_trace(made_loop(40, [](MadeProgram& program, int i) {
    for (const std::int64_t buffer : i == 0 ? std::vector<std::int64_t>{0, 1} : std::vector<std::int64_t>()) {
      program.call("cudaMalloc");
      program.detail(Detail::TargetAddress, on_device + buffer * gibibyte);
      program.detail(Detail::Size, 16 * mebibyte);
    }
    program.copy(EventKind::Upload, 16 * mebibyte, MemoryKind::Pinned);
    program.site("a.cu:1");
    program.detail(Detail::TargetAddress, on_device + i % 2 * gibibyte);
    program.detail(Detail::Repeated, static_cast<int>(i < 2 || i == 21 ? Repeat::Changes : Repeat::Same));
    program.kernel("step", 100 * microsecond);
  }));
  ASSERT_NE(advisor.advice().find("repeated-transfer"), nullptr);
  for (const Finding& each : advisor.advice().findings)
    EXPECT_FALSE(each.rule == "repeated-transfer" && each.is_checked());
}

TEST(ALoop, BesideAKernelThatOutlastsItTakesTheHostsTime) {
  MadeProgram program;
  program.kernel("serve", 100 * millisecond, 1);
  for (int i = 0; i < 50; ++i)
    program.copy(EventKind::Upload, 10 * mebibyte, MemoryKind::Pageable, "cudaMemcpyAsync", 2);
  const Structure structure(std::make_shared<const Trace>(std::move(program).finish()));
  EXPECT_NEAR(structure.lead().loops.at(0).time.median, 1060 * microsecond, 20 * microsecond);
}

TEST(Lookalikes, InARowOfCopiesWithTheirSyncsAreToldApart) {
  const Trace trace = with_sites_of_lookalikes(made_loop(30, [](MadeProgram& program, int i) {
    for (const char* line : {"a.py:1", "a.py:2", "a.py:3"}) {
      program.copy(EventKind::Upload, mebibyte, MemoryKind::Pageable, "cudaMemcpyAsync");
      if (i == 5) program.site(line);
      program.sync();
    }
    program.kernel("step", microsecond);
  }));
  std::map<std::string, int> uploads;
  for (EventId id = 0; id < trace.size(); ++id)
    uploads[trace.text(trace.event(id).step)] += is_transfer(trace.event(id).kind) ? 1 : 0;
  for (const char* line : {"a.py:1", "a.py:2", "a.py:3"}) EXPECT_GE(uploads[line], 29) << line;
}

TEST(AnUploadsWait, NeedsNoQuestionOnlyIfItsSourceWasNeverRefilled) {
  const auto asks = [](Repeat seen, std::int64_t second_source) {
    const Advisor advisor = advisor_of_trace(made_loop(50, [&](MadeProgram& program, int /*i*/) {
      for (const std::int64_t line : {0, 1}) {
        program.copy(EventKind::Upload, 64 * kibibyte, MemoryKind::Pinned, "cudaMemcpyAsync");
        program.site(line == 0 ? "a.cu:1" : "a.cu:2");
        program.detail(Detail::SourceAddress, line == 0 ? on_host : second_source);
        program.detail(Detail::TargetAddress, on_device + line * gibibyte);
        program.detail(Detail::Repeated, static_cast<int>(seen));
        program.kernel("step", 100 * microsecond);
        program.sync();
        program.pause(80 * microsecond);
      }
    }));
    const Finding* finding = advisor.advice().find("blocking-sync");
    return finding == nullptr || finding->needs.contains(Need::SourceIsKept);
  };
  EXPECT_FALSE(asks(Repeat::Same, on_host + gibibyte));
  EXPECT_TRUE(asks(Repeat::Changes, on_host + gibibyte));
  EXPECT_TRUE(asks(Repeat::Same, on_host)) << "Two lines fill one buffer in turn.";
}

TEST(ARecordedConversion, ShrinksTheCopyAndIsOnlyOfABlockingOne) {
  const auto advice_for = [](bool blocks) {
    return advisor_of_trace(
               with_sites_of_lookalikes(made_loop(30,
                                                  [&](MadeProgram& program, int i) {
                                                    program.pause(4 * millisecond);
                                                    program.copy(EventKind::Upload, 16 * mebibyte,
                                                                 MemoryKind::Pageable, "cudaMemcpyAsync");
                                                    if (i == 5) {
                                                      program.site("a.py:1 in step (aten::to)");
                                                      program.detail(Detail::Converted, 1);
                                                      program.detail(Detail::Widened, 4);
                                                    }
                                                    if (blocks) program.sync("cudaStreamSynchronize");
                                                    if (blocks && i == 5)
                                                      program.site("a.py:1 in step (aten::to)");
                                                    program.kernel("at::native::step", 50 * microsecond);
                                                  })))
        .advice();
  };
  const Finding first = advice_for(true).findings.at(0);
  EXPECT_EQ(first.rule, "host-conversion");
  EXPECT_NEAR(first.iteration_saving.value_or(0), 4 * millisecond + 12 * mebibyte / 10.0, 300 * microsecond);
  EXPECT_EQ(advice_for(false).find("host-conversion"), nullptr) << "With non_blocking=True the GPU casts.";
}

}  // namespace
}  // namespace copyscope
