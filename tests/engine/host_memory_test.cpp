// How much memory a fix has to pin, from all the addresses of the copies, a sample of them, or none.
#include "engine/prediction/advice/host_memory.h"

#include "engine/app/report/finding_words.h"
#include "tests/support/advice.h"
#include "tests/support/made_program.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::int64_t array_start = std::int64_t{1} << 44;
constexpr Bytes piece = 4 * mebibyte;

/// The recorder looks at calls in batches, with rests between them.
bool is_in_a_batch(int copy) {
  return copy % 370 < 32;
}

template <class Address>
std::vector<HostCopy> sampled_copies(int count, const Address& address_of) {
  std::vector<HostCopy> copies(count, {piece});
  for (int i = 0; i < count; ++i) {
    if (is_in_a_batch(i)) copies[i].address = array_start + address_of(i);
  }
  return copies;
}

double pieces_behind(const std::vector<std::vector<HostCopy>>& series) {
  return ratio(memory_behind(series).bytes, piece);
}

RC_GTEST_PROP(HostMemory, IsEveryByteThatIsTouchedWhereAllAddressesAreKnown, ()) {
  std::vector<std::vector<HostCopy>> series(*rc::gen::inRange(1, 4));
  std::set<std::int64_t> touched;
  for (std::vector<HostCopy>& copies : series) {
    copies.resize(*rc::gen::inRange(1, 12));
    for (HostCopy& copy : copies) {
      copy = {*rc::gen::inRange(1, 20), *rc::gen::inRange(0, 200)};
      for (Bytes i = 0; i < copy.bytes; ++i) touched.insert(*copy.address + i);
    }
  }
  RC_ASSERT(memory_behind(series).bytes == std::ssize(touched));
}

TEST(HostMemory, OfASampledWalkIsAllThatItWalksThrough) {
  const auto forward = sampled_copies(3000, [](int i) { return i * piece; });
  EXPECT_NEAR(pieces_behind({forward}), 3000, 1);
  EXPECT_NEAR(pieces_behind({forward, forward}), 3000, 1) << "The results land where the inputs were.";
  const auto elsewhere = sampled_copies(3000, [](int i) { return tebibyte + i * piece; });
  EXPECT_NEAR(pieces_behind({forward, elsewhere}), 6000, 1);
  // The system maps each large allocation below the last, with a page for its header.
  EXPECT_NEAR(pieces_behind({sampled_copies(3000, [](int i) { return -i * (piece + 4096); })}), 3000, 1);
  EXPECT_NEAR(pieces_behind({sampled_copies(3000, [](int i) { return i / 2 * piece; })}), 1500, 15);
}

TEST(HostMemory, OfManyPassesIsOnePass) {
  for (const int in_pass : {100, 500, 1000}) {
    const auto one_array = sampled_copies(8000, [&](int i) { return i % in_pass * piece; });
    EXPECT_NEAR(pieces_behind({one_array}) / in_pass, 1, 0.1) << in_pass;
    const auto two_arrays =
        sampled_copies(8000, [&](int i) { return 8 * tebibyte * (i % 2) + i / 2 % in_pass * piece; });
    EXPECT_NEAR(pieces_behind({two_arrays}) / in_pass, 2, 0.3) << in_pass;
  }
}

TEST(HostMemory, OfBuffersThatAreRefilledIsThoseBuffers) {
  EXPECT_EQ(pieces_behind({sampled_copies(3000, [](int i) { return i % 2 * gibibyte; })}), 2);
  EXPECT_EQ(pieces_behind({{{piece, array_start}, {piece}, {piece}}}), 1);
}

TEST(HostMemory, HasABlockForEachAllocation) {
  const auto blocks = [](const auto& address_of) {
    return memory_behind({sampled_copies(3000, address_of)}).blocks;
  };
  EXPECT_EQ(blocks([](int i) { return i * piece; }), 1);
  EXPECT_EQ(blocks([](int i) { return i * 1009 % 3000 * piece; }), 1)
      << "The parts of one array are shuffled.";
  EXPECT_EQ(blocks([](int i) { return i * piece / 2; }), 1) << "The parts overlap.";
  EXPECT_NEAR(blocks([](int i) { return i * (piece + 16); }), 3000, 3);
  EXPECT_NEAR(blocks([](int i) { return i * (3 * piece + 4096); }), 3000, 3)
      << "Other allocations lie between.";
}

TEST(HostMemory, InManySmallAllocationsIsNotWorthPinning) {
  constexpr Bytes image = 147 * kibibyte;
  const Advisor advisor = advisor_of_trace(made_loop(2000, [&](MadeProgram& program, int i) {
    program.copy(EventKind::Upload, image, MemoryKind::Pageable);
    if (is_in_a_batch(i)) program.detail(Detail::SourceAddress, array_start + i * (image + 16));
    program.kernel("step", 2 * microsecond);
  }));
  EXPECT_EQ(std::ranges::count(advisor.advice().findings, Form::Pin, &Finding::form), 0);
  const Finding* finding = advisor.advice().find("pageable-memory");
  ASSERT_NE(finding, nullptr);
  EXPECT_EQ(finding->form, Form::PinOneBuffer);
  EXPECT_FALSE(finding->is_checked());
}

/// Each iteration uploads a piece and runs a kernel. With no `in_pass`, no address is recorded.
Advisor advisor_of_walk(int iterations, std::optional<int> in_pass, const Subject& subject = {}) {
  return advisor_of_trace(made_loop(iterations,
                                    [&](MadeProgram& program, int i) {
                                      program.copy(EventKind::Upload, piece, MemoryKind::Pageable);
                                      if (in_pass && is_in_a_batch(i))
                                        program.detail(Detail::SourceAddress,
                                                       array_start + i % *in_pass * piece);
                                      program.kernel("step", 20 * microsecond);
                                    }),
                          subject);
}

TEST(HostMemory, IsPaidForInTheSavingOfATraceThatIsPlayedInPieces) {
  const Advisor refilled = advisor_of_walk(20'000, 1);
  const Advisor walked = advisor_of_walk(20'000, 2000);
  ASSERT_TRUE(walked.advice().is_estimated);
  const Finding& small = *refilled.advice().find("pageable-memory");
  const Finding& large = *walked.advice().find("pageable-memory");
  EXPECT_EQ(small.pinning.bytes, piece);
  EXPECT_NEAR(ratio(large.pinning.bytes, 2000 * piece), 1, 0.05);
  EXPECT_NEAR(small.saving - large.saving, large.pinning.time - small.pinning.time, microsecond);
  EXPECT_THAT(words_of(walked.advice(), large).one_off, Not(HasSubstr("If each copy")));
}

TEST(HostMemory, OfAStretchBetweenTwoBatchesIsKnownFromTheRestOfTheTrace) {
  const Advisor advisor =
      advisor_of_walk(1000, 1000, {.stretch = Interval{250 * millisecond, 300 * millisecond}});
  const Finding& finding = *advisor.advice().find("pageable-memory");
  EXPECT_NEAR(ratio(finding.pinning.bytes, piece), 1000, 1);
  EXPECT_FALSE(finding.pinning_at_worst);
}

TEST(HostMemory, WithNoAddressesIsGivenBothWays) {
  const Advisor advisor = advisor_of_walk(256, std::nullopt);
  const Finding& finding = *advisor.advice().find("pageable-memory");
  EXPECT_EQ(finding.pinning.bytes, piece);
  EXPECT_THAT(words_of(advisor.advice(), finding).one_off, HasSubstr("of its own, pinning all 1 GiB"));
  EXPECT_LE(finding.saving_range.start,
            std::max<Nanoseconds>(0, finding.saving + finding.pinning.time - finding.pinning_at_worst->time));
}

}  // namespace
}  // namespace copyscope
