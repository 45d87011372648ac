#include "base/stats/paired.hpp"
#include "base/stats/random.hpp"

#include <gtest/gtest.h>

namespace assay::stats {
namespace {

TEST(Paired, WithOneRepetitionTheTestIsMcNemars) {
  EXPECT_DOUBLE_EQ(paired_difference({1, 1, 1, 1, 1, 1, 0, 0}).p, 2.0 / 64);
  EXPECT_DOUBLE_EQ(paired_difference({-1, -1, -1, -1, -1, 1, 0}).p, 2.0 * 7 / 64);
  EXPECT_FALSE(paired_difference({1, 1, 1, 1, 1}).is_significant());
}

TEST(Paired, NoDifferenceGivesABoundAndNotAPoint) {
  const PairedDifference same = paired_difference(Sample(30, 0));
  EXPECT_NEAR(same.mean.high, 3.0 / 30, 0.01);
  EXPECT_EQ(same.p, 1);
}

TEST(Paired, EqualTargetsDifferAtMostOnceInTwenty) {
  Random random(1, "paired");
  int alarms = 0;
  for (int campaign = 0; campaign < 1000; ++campaign) {
    Sample differences;
    for (int scenario = 0; scenario < 24; ++scenario) {
      const auto first = static_cast<double>(random.below(4));
      differences.push_back((first - static_cast<double>(random.below(4))) / 3);
    }
    alarms += paired_difference(differences).is_significant() ? 1 : 0;
  }
  EXPECT_LE(alarms, 50);
}

TEST(Paired, AMediansIntervalComesFromWholeGroups) {
  const Interval few = median_by_groups({Sample(50, 1), Sample(50, 2), Sample(50, 3)});
  EXPECT_EQ(few.estimate, 2);
  EXPECT_EQ(few.low, 1);
  EXPECT_EQ(few.high, 3);
}

} // namespace
} // namespace assay::stats
