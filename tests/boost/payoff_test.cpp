// The times here are made up.
#include "engine/boost/payoff.h"

#include <gtest/gtest.h>

namespace copyscope::boosting {
namespace {

class BoostPayoff : public testing::Test {
 protected:
  /// Makes copies for which the driver takes 100 ns a KiB, and returns the share of their bytes that was
  /// staged.
  double staged_share(int copies, Bytes bytes, Nanoseconds staged_time_of_a_kibibyte) {
    Bytes staged = 0;
    for (int copy = 0; copy < copies; ++copy) {
      for (Bytes left = bytes; left > 0;) {
        EXPECT_GE(left, smallest_staged_copy);
        const Payoff::Step step = payoff.next(left);
        payoff.note(step, step.bytes / kibibyte * (step.is_staged ? staged_time_of_a_kibibyte : 100));
        if (step.is_staged) staged += step.bytes;
        left -= step.bytes;
      }
    }
    return ratio(staged, copies * bytes);
  }

  Payoff payoff;
};

TEST_F(BoostPayoff, EachSizeHasAVerdictOfItsOwn) {
  EXPECT_LT(staged_share(2000, 2 * mebibyte, 300), 0.01);
  EXPECT_GT(staged_share(2000, 8 * mebibyte, 30), 0.99);
  EXPECT_LT(staged_share(100, 3 * mebibyte, 300), 0.02);
}

TEST_F(BoostPayoff, ASmallGainIsNotWorthTheCores) {
  EXPECT_LT(staged_share(2000, 4 * mebibyte, 95), 0.04);
}

TEST_F(BoostPayoff, AClearGainCostsTheDriverOnlyTwoCopies) {
  EXPECT_EQ(staged_share(32, 24 * mebibyte, 25), 30.0 / 32);
}

TEST_F(BoostPayoff, OneLargeCopyIsEnoughToDecide) {
  EXPECT_GT(staged_share(1, gibibyte + 1, 30), 0.95);
  payoff = {};
  EXPECT_LT(staged_share(1, gibibyte + 1, 300), 0.05);
}

TEST_F(BoostPayoff, OneDisturbedCopyChangesNothingButALastingChangeDoes) {
  staged_share(600, 4 * mebibyte, 30);
  ASSERT_EQ(staged_share(1, 4 * mebibyte, 3000), 1);
  EXPECT_GE(staged_share(10, 4 * mebibyte, 30), 0.9);
  EXPECT_LT(staged_share(100, 4 * mebibyte, 300), 0.1);
  staged_share(500, 4 * mebibyte, 30);
  EXPECT_GT(staged_share(100, 4 * mebibyte, 30), 0.9);
}

}  // namespace
}  // namespace copyscope::boosting
