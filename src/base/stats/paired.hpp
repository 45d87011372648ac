#pragma once

#include "base/stats/summary.hpp"

namespace assay::stats {

struct PairedDifference {
  Interval mean;         ///< At 95%. With no difference at all, the exact bound.
  double p = 1;          ///< Two-sided, by the exact test of flipping signs.
  double detectable = 1; ///< The difference that so many units would show four times in five.
  int units = 0;
  int differing = 0;

  bool is_significant() const { return p < 0.05; }
};

/// Of differences from -1 to 1, one for each unit. The test takes them to the nearest sixtieth.
PairedDifference paired_difference(const Sample& differences);

/// The median of all values, with a 95% interval from resampling whole groups. Needs one value.
Interval median_by_groups(const std::vector<Sample>& groups);

} // namespace assay::stats
