// What recorded addresses make of the advice to overlap, and of the buffers of batches and graphs.
#include "engine/app/report/finding_words.h"
#include "profiling/analysis/buffer_table.h"
#include "tests/support/advice.h"
#include "tests/support/made_program.h"

namespace copyscope {
namespace {

constexpr std::int64_t first_buffer = std::int64_t{1} << 40;
constexpr std::int64_t host_input = std::int64_t{1} << 44;
constexpr std::int64_t host_output = std::int64_t{1} << 45;
constexpr Bytes chunk_bytes = 16 * mebibyte;

void allocate_at(MadeProgram& program, std::int64_t address, Bytes bytes) {
  program.call("cudaMalloc");
  program.detail(Detail::TargetAddress, address);
  program.detail(Detail::Size, bytes);
}

/// The addresses of one round. A kernel with none was not looked at.
struct ChunkAddresses {
  std::int64_t source = 0;
  std::int64_t device = 0;
  std::vector<std::int64_t> arguments{};
};

/// Ten passes of 16 rounds in one stream. `change` may alter each round, which it knows by its number among
/// all.
Advice advice_on_chunks(bool has_own_buffers, const std::function<void(int, ChunkAddresses&)>& change) {
  constexpr int rounds = 16;
  constexpr std::int64_t weights = first_buffer / 2;
  constexpr std::uint32_t stream = 13;
  MadeProgram program;
  allocate_at(program, weights, mebibyte);
  for (int i = 0; i < (has_own_buffers ? rounds : 1); ++i)
    allocate_at(program, first_buffer + i * chunk_bytes, (has_own_buffers ? 1 : rounds) * chunk_bytes);
  for (int i = 0; i < 10 * rounds; ++i) {
    const Bytes offset = i % rounds * chunk_bytes;
    ChunkAddresses round{host_input + offset, first_buffer + offset, {weights, first_buffer + offset}};
    change(i, round);
    program.copy(EventKind::Upload, chunk_bytes, MemoryKind::Pinned, "cudaMemcpyAsync", stream);
    program.detail(Detail::SourceAddress, round.source);
    program.detail(Detail::TargetAddress, round.device);
    program.kernel("work", 300 * microsecond, stream);
    for (const std::int64_t address : round.arguments) program.detail(Detail::PointsAt, address);
    program.copy(EventKind::Download, chunk_bytes, MemoryKind::Pinned, "cudaMemcpyAsync", stream);
    program.detail(Detail::SourceAddress, round.device);
    program.detail(Detail::TargetAddress, host_output + offset);
    program.site("copies");
    if (i % rounds < rounds - 1) continue;
    program.sync();
    program.site("the wait");
  }
  return advisor_of_trace(std::move(program).finish()).advice();
}

void give_only_the_chunk(int /*number*/, ChunkAddresses& round) {
  round.arguments = {round.device};
}

TEST(Chunks, InBuffersOfTheirOwnAreCheckedAndInPartsOfOneGetANarrowQuestion) {
  const auto as_it_is = [](int, ChunkAddresses&) {};
  const Advice apart = advice_on_chunks(true, give_only_the_chunk);
  const Finding& checked = apart.findings.at(0);
  EXPECT_EQ(checked.form, Form::StreamForEachEngine);
  EXPECT_TRUE(checked.is_checked());
  EXPECT_EQ(checked.site, "copies");
  // Three engines, with about as much work each, can save up to two thirds.
  EXPECT_THAT(ratio(checked.saving, checked.stage_time),
              testing::AllOf(testing::Gt(0.45), testing::Lt(0.66)));

  EXPECT_THAT(advice_on_chunks(true, as_it_is).findings.at(0).needs,
              testing::ElementsAre(Need::KernelsStayInChunk))
      << "The shared buffer may hold pointers.";
  const Advice parts = advice_on_chunks(false, give_only_the_chunk);
  EXPECT_THAT(parts.findings.at(0).needs, testing::ElementsAre(Need::KernelsStayInChunk));
  EXPECT_THAT(words_of(parts, parts.findings.at(0)).question, HasSubstr("past the chunk"));
}

TEST(Chunks, OneRoundThatWasNotLookedAtLeavesAQuestion) {
  const Advice advice = advice_on_chunks(true, [](int number, ChunkAddresses& round) {
    give_only_the_chunk(number, round);
    if (number == 117) round.arguments.clear();
  });
  EXPECT_THAT(advice.findings.at(0).needs, testing::ElementsAre(Need::RoundsAreAlike));
  EXPECT_THAT(
      words_of(advice, advice.findings.at(0)).happened,
      testing::AllOf(HasSubstr("159 rounds"), HasSubstr("Another 1 may differ: `record --arguments`")));
}

TEST(Chunks, OneRoundThatMayDependOnAnotherSpoilsTheEvidence) {
  const std::map<std::string, std::function<void(ChunkAddresses&)>> faults{
      {"the kernel is given the chunk before",
       [](auto& round) { round.arguments.push_back(round.device - chunk_bytes); }},
      {"it is given the next", [](auto& round) { round.arguments.push_back(round.device + chunk_bytes); }},
      {"it is given the next source",
       [](auto& round) { round.arguments.push_back(round.source + chunk_bytes); }},
      {"it is given only a table", [](auto& round) { round.arguments.pop_back(); }},
      {"a buffer is used again", [](auto& round) { round.arguments.back() = round.device = first_buffer; }},
      {"a result goes up again", [](auto& round) { round.source = host_output; }}};
  for (const auto& fault : faults) {
    const Advice advice = advice_on_chunks(true, [&](int number, ChunkAddresses& round) {
      if (number == 117) fault.second(round);
    });
    EXPECT_EQ(advice.machine.program.chunks.use, ChunkUse::MayShare) << fault.first;
    for (const Finding& finding : advice.findings)
      EXPECT_FALSE(finding.rule == "no-overlap" && finding.is_checked()) << fault.first;
  }
}

TEST(JointTransfers, CountForEachBufferAlsoWhereTheyWereNotLookedAt) {
  MadeProgram program;
  allocate_at(program, first_buffer, 3 * mebibyte);
  allocate_at(program, 2 * first_buffer, mebibyte);
  for (int round = 0; round < 10; ++round) {
    program.copy(EventKind::Upload, 4 * mebibyte, MemoryKind::Pinned, "cudaMemcpyBatchAsync");
    for (std::int64_t i = 0; round < 2 && i < 2; ++i) {
      program.detail(Detail::PointsAt, (i + 1) * first_buffer);
      program.detail(Detail::Uploaded, BufferShare{i, (i == 0 ? 3 : 1) * mebibyte}.value());
    }
    program.kernel("work", 100 * microsecond);
  }
  const BufferTable table =
      buffer_table(Structure(std::make_shared<const Trace>(std::move(program).finish())));
  ASSERT_EQ(table.rows.size(), 2);
  for (const BufferTotals& row : table.rows) {
    EXPECT_EQ(row.uploaded, 10 * row.bytes);
    EXPECT_EQ(row.needless, std::nullopt) << "A batch's bytes are not compared.";
  }
}

TEST(WholeGraphs, TheTracersTimeInTheirLaunchesIsLeftOut) {
  // These are the times of a graph of 100 tiny kernels on an H200, where an untraced iteration takes 134 µs.
  TraceBuilder builder;
  constexpr Nanoseconds iteration = 155 * microsecond;
  for (std::uint32_t i = 0; i < 100; ++i) {
    const auto add = [&](const char* name, EventKind kind, Interval time, Place place, std::uint32_t call) {
      builder.add({.start = i * iteration + time.start * microsecond,
                   .end = i * iteration + time.end * microsecond,
                   .place = place,
                   .name = builder.intern(name),
                   .kind = kind},
                  call);
    };
    add("cudaGraphLaunch", EventKind::Call, {0, 30}, {.thread = 1}, 2 * i + 1);
    add("a whole graph", EventKind::Kernel, {16, 151}, {.device = 0, .stream = 13}, 2 * i + 1);
    add("cudaStreamSynchronize", EventKind::Sync, {31, 154}, {.thread = 1}, 2 * i + 2);
  }
  const Advisor advisor(
      std::make_shared<const Structure>(std::make_shared<const Trace>(std::move(builder).finish())),
      {.profile = h200()});
  EXPECT_NEAR(ratio(advisor.advice().unchanged.own_time(), 100 * microsecond), 134, 134 * 0.05);
}

TEST(GraphNodes, InStreamsOfTheDriversOwnAreWhatTheNextWaitIsFor) {
  TraceBuilder builder;
  const auto add = [&](const char* name, EventKind kind, Interval time, Place place, std::uint32_t call) {
    builder.add({.start = time.start * microsecond,
                 .end = time.end * microsecond,
                 .place = place,
                 .name = builder.intern(name),
                 .kind = kind},
                call);
  };
  add("cudaGraphLaunch", EventKind::Call, {0, 30}, {.thread = 1}, 1);
  add("cudaStreamSynchronize", EventKind::Sync, {31, 93}, {.thread = 1}, 2);
  add("node", EventKind::Kernel, {32, 90}, {.device = 0, .stream = 14}, 1);
  add("node", EventKind::Kernel, {24, 25}, {.device = 0, .stream = 14}, 1);
  builder.add_link({.stream = {.stream = 13}, .correlation = 2});
  builder.order_stream({.stream = 13}, StreamOrder::NonBlocking);
  const Dependencies graph(std::move(builder).finish());
  EXPECT_EQ(graph.host_wait_of(0).kind, HostWait::Nothing) << "The launch only outlasts its first node.";
  EXPECT_EQ(graph.host_wait_of(2).last, 3);
}

}  // namespace
}  // namespace copyscope
