#include <cstring>
#include <random>

#include <fmt/core.h>

#include "engine/experiment/verify/expected_data.h"
#include "tests/support/property.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

TEST(Plan, ChunksTakeTurnsOnStreamsAndTheLastIsShort) {
  const Plan plan =
      experiment_from(with_buffers("{chunks: {size: 30M, streams: 2}, steps: [{copy: {from: in, to: a}}]}"))
          .plan(0);
  std::vector<std::array<Bytes, 4>> copies;
  copies.reserve(plan.ops.size());
  for (const Op& op : plan.ops)
    copies.push_back(
        {op.source_offset / mebibyte, op.target_offset / mebibyte, op.bytes / mebibyte, op.stream});
  EXPECT_THAT(copies,
              ElementsAre(ElementsAre(0, 0, 30, 0), ElementsAre(30, 30, 30, 1), ElementsAre(60, 60, 4, 0)));
  EXPECT_EQ(plan.streams.size(), 2);
  EXPECT_EQ(plan.traffic(), (Traffic{64 * mebibyte, 0}));
}

TEST(Plan, ABlockingCopyWaitsForItsOwnStream) {
  const Plan plan =
      experiment_from(with_buffers("{copy: {from: a, to: paged, blocking: true, stream: 3, size: 1K}}"))
          .plan(0);
  ASSERT_EQ(plan.ops.size(), 2);
  EXPECT_EQ(plan.ops[0].bytes, 1024);
  EXPECT_EQ(plan.ops[1].kind, OpKind::SyncStream);
  EXPECT_EQ(plan.streams.at(plan.ops[1].stream).number, 3);
}

TEST(Plan, ChunksCoverEachBufferWholeWhenSizesDiffer) {
  const Plan plan = experiment_from(
                        "buffers: {x: {memory: device, size: 10}, y: {memory: device, size: 25}}\n"
                        "steps: [{chunks: 8, steps: [{memset: x}, {memset: y}]}]")
                        .plan(0);
  std::array<Bytes, 2> filled{};
  for (const Op& op : plan.ops) filled.at(op.target) += op.bytes;
  EXPECT_THAT(filled, ElementsAre(10, 25));
}

std::string random_steps(std::mt19937& random, int depth) {
  std::string steps = "{memset: a}";
  for (auto count = random() % 3; count > 0; --count) {
    const auto kind = random() % (depth == 0 ? 3 : 5);
    if (kind == 0) steps += fmt::format(", {{copy: {{from: in, to: a, blocking: {}}}}}", random() % 2 == 0);
    if (kind == 1) steps += ", {kernel: {buffer: a, rounds: 3}}";
    if (kind == 2) steps += ", sync";
    if (kind == 3)
      steps +=
          fmt::format(", {{repeat: {}, steps: [{}]}}", 1 + random() % 3, random_steps(random, depth - 1));
    if (kind == 4)
      steps +=
          fmt::format(", {{chunks: {}M, steps: [{}]}}", 3 + random() % 70, random_steps(random, depth - 1));
  }
  return steps;
}

RC_GTEST_PROP(Plan, IsCountedExactlyWithoutExpandingIt, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  const CheckedExperiment experiment = experiment_from(with_buffers(random_steps(random, 4)));
  const Plan plan = experiment.plan(0);
  Bytes moved = 0;
  for (const Op& op : plan.ops) moved += op.bytes;
  RC_ASSERT(experiment.runs[0].cost.operations == static_cast<double>(plan.ops.size()));
  RC_ASSERT(experiment.runs[0].cost.moved_bytes == static_cast<double>(moved));
}

using ByteRow = std::vector<std::byte>;

void apply_byte_by_byte(const Op& op, std::vector<ByteRow>& buffers) {
  std::byte* target = buffers[op.target].data();
  if (op.kind == OpKind::Copy)
    std::memmove(target + op.target_offset, &buffers[op.source][op.source_offset], op.bytes);
  if (op.kind == OpKind::Memset)
    std::memset(target + op.target_offset, static_cast<int>(op.amount), op.bytes);
  for (Bytes at = op.target_offset; op.kind == OpKind::Kernel && at + 4 <= op.target_offset + op.bytes;
       ++at) {
    if (at % 4 != 0) continue;
    std::uint32_t word = 0;
    std::memcpy(&word, target + at, 4);
    for (int round = 0; round < op.amount; ++round) word = round_multiplier * word + round_increment;
    std::memcpy(target + at, &word, 4);
  }
}

RC_GTEST_PROP(DataCheck, AgreesWithMovingEveryByte, (std::uint32_t seed)) {
  constexpr Bytes size = 101;
  std::mt19937 random(seed);
  const auto below = [&](Bytes limit) { return static_cast<Bytes>(random() % limit); };
  Plan plan;
  for (Bytes count = below(40); count > 0; --count) {
    const Bytes bytes = 1 + below(size);
    plan.ops.push_back({.source_offset = below(size - bytes + 1),
                        .target_offset = below(size - bytes + 1),
                        .bytes = bytes,
                        .amount = below(20),
                        .source = static_cast<std::uint16_t>(below(3)),
                        .target = static_cast<std::uint16_t>(below(3)),
                        .kind = std::array{OpKind::Copy, OpKind::Copy, OpKind::Kernel, OpKind::Kernel,
                                           OpKind::Spin, OpKind::Memset}
                                    .at(below(6))});
  }
  ExpectedData expected(3);
  std::vector<ByteRow> buffers(3, ByteRow(size));
  for (std::size_t i = 0; i < 3; ++i) fill_with_pattern(expected, i, 0, buffers[i]);
  for (int pass = 0; pass < 2; ++pass) {
    expected.apply(plan);
    for (const Op& op : plan.ops) apply_byte_by_byte(op, buffers);
    const Bytes from = below(size);
    for (std::size_t i = 0; i < 3; ++i) {
      RC_ASSERT(compare_with_expected(expected, i, 0, buffers[i]).count == 0);
      RC_ASSERT(compare_with_expected(expected, i, from, std::span(buffers[i]).subspan(from)).count == 0);
    }
  }
}

TEST(DataCheck, FindsOneWrongByteAMissedCopyAndAShiftedOne) {
  constexpr Bytes size = mebibyte;
  Plan plan;
  plan.ops = {{.bytes = size, .source = 0, .target = 1, .kind = OpKind::Copy}};
  ExpectedData expected(2);
  ByteRow source(size);
  ByteRow poison(size);
  fill_with_pattern(expected, 0, 0, source);
  fill_with_pattern(expected, 1, 0, poison);
  expected.apply(plan);

  EXPECT_GT(compare_with_expected(expected, 1, 0, poison).count, size * 0.98);
  EXPECT_GT(compare_with_expected(expected, 1, 0, std::span(source).subspan(size / 2)).count, size * 0.49);
  source[700'001] ^= std::byte{1};
  const Mismatch mismatch = compare_with_expected(expected, 1, 0, source);
  EXPECT_EQ(mismatch.count, 1);
  EXPECT_EQ(mismatch.first, 700'001);
}

}  // namespace
}  // namespace copyscope
