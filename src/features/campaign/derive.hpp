// Recovers a measure from the logs that a run kept.
#pragma once

#include "report/blocks.hpp"
#include "store/run_data.hpp"

namespace assay::features {

struct Derivation {
  std::string name;
  std::string pattern; ///< Its first group captures the number.
  std::string unit;
};

/// Returns the figure as a run stores it. It is found by trial where each trial's part of a log is known, and
/// otherwise by log. Throws UsageError if the pattern finds nothing, or captures something that is not a
/// number.
Json derive(const RunData& run, const Derivation& wanted);

/// Returns one table for each figure that `derive` has recovered.
report::Blocks derived_blocks(const std::vector<Json>& derived);

} // namespace assay::features
