#include "engine/staging/stager.h"

#include <cstring>
#include <deque>
#include <random>

#include <gtest/gtest.h>

namespace copyscope::staging {
namespace {

/// Its transfers run in order, but only after they have been asked about a few times.
class LateLink : public Link {
 public:
  LateLink(int slots, std::vector<std::byte>& device, bool is_upload)
      : slots_(slots * Stager::slot_bytes), device_(device), is_upload_(is_upload) {}

  std::byte* slot(int index) override { return &slots_.at(index * Stager::slot_bytes); }
  void start(int slot, Bytes offset, Bytes bytes) override {
    if (offset >= failing_offset) throw std::runtime_error("the link failed");
    EXPECT_LE(bytes, Stager::slot_bytes);
    EXPECT_LE(offset + bytes, std::ssize(device_));
    waiting_.push_back({slot, offset, bytes});
  }
  bool has_ended(int index) override {
    if (!waiting_.empty() && dice_() % 4 == 0) {
      const Transfer next = waiting_.front();
      waiting_.pop_front();
      std::byte* const device = &device_.at(next.offset);
      std::memcpy(is_upload_ ? device : slot(next.slot), is_upload_ ? slot(next.slot) : device, next.bytes);
    }
    return std::ranges::count(waiting_, index, &Transfer::slot) == 0;
  }

  Bytes failing_offset = tebibyte;

 private:
  struct Transfer {
    int slot = 0;
    Bytes offset = 0;
    Bytes bytes = 0;
  };
  std::vector<std::byte> slots_;
  std::vector<std::byte>& device_;
  bool is_upload_;
  std::deque<Transfer> waiting_;
  std::mt19937 dice_;
};

std::vector<std::byte> numbered(Bytes bytes) {
  std::vector<std::byte> made(bytes, std::byte{0xff});
  constexpr Bytes spacing = 1000;
  for (Bytes offset = 0; offset + spacing < bytes; offset += spacing)
    std::memcpy(&made[offset], &offset, sizeof offset);
  return made;
}

testing::AssertionResult makes_round_trip(Stager& stager, Bytes bytes) {
  const std::vector<std::byte> sent = numbered(bytes);
  std::vector<std::byte> device(bytes);
  std::vector<std::byte> got(bytes);
  LateLink up(stager.slots(), device, true);
  LateLink down(stager.slots(), device, false);
  stager.upload(up, sent.data(), bytes);
  if (std::memcmp(device.data(), sent.data(), bytes) != 0) return testing::AssertionFailure() << "upload";
  stager.download(down, got.data(), bytes);
  if (std::memcmp(got.data(), sent.data(), bytes) != 0) return testing::AssertionFailure() << "download";
  return testing::AssertionSuccess();
}

TEST(BoostStager, EveryByteHasArrivedWhenACopyReturns) {
  for (const int threads : {1, 2, 5}) {
    Stager stager(threads);
    for (const Bytes bytes : {Bytes{1}, 256 * kibibyte, mebibyte + 1, 11 * mebibyte - 1})
      EXPECT_TRUE(makes_round_trip(stager, bytes)) << bytes << " bytes on " << threads << " threads";
  }
}

TEST(BoostStager, WorksAgainAfterTheLinkHasFailed) {
  Stager stager(5);
  for (const bool is_upload : {true, false}) {
    std::vector<std::byte> host(12 * mebibyte);
    std::vector<std::byte> device(host.size());
    LateLink link(stager.slots(), device, is_upload);
    link.failing_offset = 11 * mebibyte;
    EXPECT_THROW(is_upload ? stager.upload(link, host.data(), std::ssize(host))
                           : stager.download(link, host.data(), std::ssize(host)),
                 std::runtime_error);
  }
  EXPECT_TRUE(makes_round_trip(stager, 3 * mebibyte));
}

TEST(BoostStager, NeverHasMoreThreadsThanCores) {
  const std::map<int, int> threads_by_cores{{1, 1}, {2, 2}, {4, 3}, {16, 12}, {256, 12}};
  for (const auto& [cores, threads] : threads_by_cores) EXPECT_EQ(threads_for(cores), threads);
}

}  // namespace
}  // namespace copyscope::staging
