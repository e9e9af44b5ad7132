#include <fcntl.h>
#include <unistd.h>

#include "profiling/cupti/translator.h"
#include "profiling/spool/reader.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

/// Activities through the translator, a spool file and the builder. Those that start before 100 are not kept.
template <class... Activities>
Trace translated(const Activities&... activities) {
  const Scratch scratch;
  const int file = open(scratch.write("spool", "").c_str(), O_WRONLY);
  SpoolWriter spool(file);
  ActivityTranslator translator(spool, 1);
  translator.keep([](const Record& record) { return record.start == 0 || record.start >= 100; });
  (translator.translate(reinterpret_cast<const CUpti_Activity&>(activities)), ...);
  spool.flush();
  close(file);
  BlockReader blocks;
  TraceBuilder builder;
  SpoolReader reader(builder);
  blocks.feed(file_text(scratch / "spool"));
  while (const auto block = blocks.next()) reader.read(*block);
  return reader.take_trace();
}

template <class Activity>
Activity activity_of(CUpti_ActivityKind kind, std::uint64_t start, std::uint64_t end) {
  Activity activity{};
  activity.kind = kind;
  activity.start = start;
  activity.end = end;
  activity.correlationId = 5;
  return activity;
}

TEST(Cupti, ACopyIsTiedToItsCall) {
  auto call = activity_of<CUpti_ActivityAPI>(CUPTI_ACTIVITY_KIND_RUNTIME, 100, 110);
  call.cbid = CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_ptsz_v7000;
  // A newer library's record is longer.
  struct Longer : CopyActivity {
    std::array<std::uint64_t, 4> tail;
  };
  auto copy = activity_of<Longer>(CUPTI_ACTIVITY_KIND_MEMCPY, 120, 150);
  copy.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
  copy.dstKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
  copy.bytes = 5 * gibibyte;
  const Trace trace = translated(copy, call);
  ASSERT_EQ(trace.size(), 2);
  EXPECT_EQ(trace.text(trace.event(0).name), "cudaMemcpyAsync");
  EXPECT_EQ(trace.event(1).kind, EventKind::Download);
  EXPECT_EQ(trace.event(1).bytes, 5 * gibibyte);
  EXPECT_TRUE(trace.is_pageable(1));
  EXPECT_EQ(trace.columns().call[1], 0);
}

TEST(Cupti, KernelsAreDemangledAndUntimedOnesCounted) {
  const auto kernel = [](std::uint64_t start, std::uint64_t end) {
    auto activity = activity_of<CUpti_ActivityKernel9>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, start, end);
    activity.name = "_Z5saxpyPf";
    return activity;
  };
  const Trace trace = translated(kernel(200, 300), kernel(0, 0), kernel(400, 0), kernel(50, 60));
  ASSERT_EQ(trace.size(), 1);
  EXPECT_EQ(trace.text(trace.event(0).name), "saxpy(float*)");
  EXPECT_EQ(trace.tables().lost.untimed, 2);
}

TEST(Cupti, AGraphThatWasNotTimedIsLeftOutOfTheTally) {
  SpoolWriter spool([](std::string_view bytes) { return bytes.size(); });
  ActivityTranslator translator(spool, 1);
  for (const auto& [start, end] : {std::pair{200, 300}, {0, 0}, {400, 0}}) {
    const auto graph = activity_of<CUpti_ActivityGraphTrace2>(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, start, end);
    translator.translate(reinterpret_cast<const CUpti_Activity&>(graph));
  }
  EXPECT_EQ(translator.graphs().launches, 1);
  EXPECT_EQ(translator.graphs().time, 100);
}

}  // namespace
}  // namespace copyscope
