#pragma once

#include "base/stats/summary.hpp"

namespace assay::stats {

struct PairedDifference {
  Interval mean;         ///< The 95% interval, or the exact bound if no unit differs.
  double p = 1;          ///< The two-sided p-value of the exact sign-flip test.
  double detectable = 1; ///< The difference that this many units would detect with 80% power.
  int units = 0;
  int differing = 0;

  bool is_significant() const { return p < 0.05; }
};

/// Tests paired differences, one for each unit, from -1 to 1. The test rounds them to the nearest sixtieth.
PairedDifference paired_difference(const Sample& differences);

/// Returns the median of all values, with a 95% interval from resampling whole groups. There must be at least
/// one value.
Interval median_by_groups(const std::vector<Sample>& groups);

} // namespace assay::stats
