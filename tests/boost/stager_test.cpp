#include "engine/staging/stager.h"

#include <cstring>
#include <deque>
#include <random>
#include <span>

#include <gtest/gtest.h>

#include "profiling/base/units.h"

namespace copyscope {
namespace {

/// Its transfers run in order, but only after they have been asked about a few times.
class LateLink : public StagerLink {
 public:
  LateLink(const StagerSettings& settings, std::vector<char>& device, bool is_upload)
      : ring_(settings.ring_bytes()),
        slot_bytes_(settings.slot_bytes),
        device_(device),
        is_upload_(is_upload) {}

  void copy(Stager& stager, std::span<char> host) {
    stager.copy(*this, ring_.data(), host.data(), std::ssize(host), is_upload_);
  }

  Bytes failing_offset = tebibyte;
  Bytes largest_transfer = 0;

 private:
  struct Transfer {
    int number = 0;
    char* pinned = nullptr;
    Bytes offset = 0;
    Bytes bytes = 0;
  };

  void start(int transfer, char* pinned, long offset, long bytes) override {
    if (offset >= failing_offset) throw std::runtime_error("the link failed");
    EXPECT_LE(bytes, slot_bytes_);
    EXPECT_LE(offset + bytes, std::ssize(device_));
    EXPECT_LE(pinned + bytes, ring_.data() + ring_.size());
    EXPECT_EQ(std::ranges::count(waiting_, transfer, &Transfer::number), 0);
    largest_transfer = std::max(largest_transfer, bytes);
    waiting_.push_back({transfer, pinned, offset, bytes});
  }
  bool has_ended(int transfer) override {
    if (!waiting_.empty() && dice_() % 4 == 0) {
      const Transfer next = waiting_.front();
      waiting_.pop_front();
      char* const device = &device_.at(next.offset);
      std::memcpy(is_upload_ ? device : next.pinned, is_upload_ ? next.pinned : device, next.bytes);
    }
    return std::ranges::count(waiting_, transfer, &Transfer::number) == 0;
  }

  std::vector<char> ring_;
  Bytes slot_bytes_;
  std::vector<char>& device_;
  bool is_upload_;
  std::deque<Transfer> waiting_;
  std::mt19937 dice_;
};

std::vector<char> numbered(Bytes bytes) {
  std::vector<char> made(bytes, 'x');
  constexpr Bytes spacing = 1000;
  for (Bytes offset = 0; offset + spacing < bytes; offset += spacing)
    std::memcpy(&made[offset], &offset, sizeof offset);
  return made;
}

testing::AssertionResult makes_round_trip(Stager& stager, const StagerSettings& settings, Bytes bytes) {
  std::vector<char> sent = numbered(bytes);
  std::vector<char> device(bytes);
  std::vector<char> got(bytes);
  LateLink(settings, device, true).copy(stager, sent);
  if (device != sent) return testing::AssertionFailure() << "upload";
  LateLink(settings, device, false).copy(stager, got);
  if (got != sent) return testing::AssertionFailure() << "download";
  return testing::AssertionSuccess();
}

TEST(BoostStager, EveryByteHasArrivedWhenACopyReturns) {
  for (const int threads : {1, 2, 9}) {
    for (const Bytes slot : {Bytes{100'000}, Bytes{700'000}, mebibyte}) {
      const StagerSettings settings{.threads = threads,
                                    .slot_bytes = slot,
                                    .streamed_download_bytes = mebibyte,
                                    .cached_upload_bytes = 8 * mebibyte,
                                    .shared_upload_bytes = mebibyte,
                                    .shared_ring_bytes = 600'000};
      Stager stager(settings);
      for (const Bytes bytes : {Bytes{1}, 256 * kibibyte, mebibyte + 1, 5 * mebibyte + 3, 11 * mebibyte - 1})
        EXPECT_TRUE(makes_round_trip(stager, settings, bytes)) << bytes << ", " << threads << ", " << slot;
    }
  }
}

TEST(BoostStager, FillsATargetThatHasNoPagesYetAndNothingAroundIt) {
  const StagerSettings settings{.threads = 3};
  Stager stager(settings);
  std::vector<char> device = numbered(13 * mebibyte + 5);
  const std::size_t mapped = device.size() + 2;
  auto* const pages =
      static_cast<char*>(mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  LateLink(settings, device, false).copy(stager, {pages + 1, device.size()});
  EXPECT_EQ(std::memcmp(pages + 1, device.data(), device.size()), 0);
  EXPECT_EQ(pages[0] | pages[mapped - 1], 0);
  munmap(pages, mapped);
}

TEST(BoostStager, GathersPiecesIntoLargeTransfers) {
  const StagerSettings settings{.threads = 1, .slot_bytes = mebibyte};
  Stager stager(settings);
  std::vector<char> host(16 * mebibyte);
  std::vector<char> device(host.size());
  LateLink link(settings, device, false);
  link.copy(stager, host);
  EXPECT_EQ(link.largest_transfer, mebibyte);
}

TEST(BoostStager, HelpersThatHaveGoneToSleepAreWoken) {
  const StagerSettings settings{.threads = 6, .slot_bytes = mebibyte, .spin_microseconds = 0};
  Stager stager(settings);
  for (int round = 0; round < 20; ++round) ASSERT_TRUE(makes_round_trip(stager, settings, mebibyte + round));
}

TEST(BoostStager, WorksAgainAfterTheLinkHasFailed) {
  const StagerSettings settings{.threads = 5, .slot_bytes = mebibyte};
  Stager stager(settings);
  for (const bool is_upload : {true, false}) {
    std::vector<char> host(12 * mebibyte);
    std::vector<char> device(host.size());
    LateLink link(settings, device, is_upload);
    link.failing_offset = 6 * mebibyte;
    EXPECT_THROW(link.copy(stager, host), std::runtime_error);
  }
  EXPECT_TRUE(makes_round_trip(stager, settings, 3 * mebibyte));
}

TEST(BoostStager, NeverHasMoreThreadsThanCores) {
  const std::map<int, int> threads_by_cores{{1, 1}, {2, 2}, {4, 3}, {8, 6}, {16, 14}, {256, 14}};
  for (const auto& [cores, threads] : threads_by_cores) EXPECT_EQ(staging_threads_for(cores), threads);
}

}  // namespace
}  // namespace copyscope
