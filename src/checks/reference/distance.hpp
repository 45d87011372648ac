#pragma once

// Whether an arm lies within the envelope. docs/reference.md gives the rules and their reasons.

#include "base/stats/summary.hpp"
#include "checks/common/trial.hpp"
#include "checks/reference/passage.hpp"

namespace assay::checks {

/// Healthy engines lie near one envelope from the reference, and the mildest damage worth catching near ten.
constexpr double k_envelopes_allowed = 3;

constexpr double k_reference_confidence = 0.99;

/// Returns the geometric mean of one ratio for each prompt, or nothing with fewer than three.
std::optional<stats::Interval> ratio_over_prompts(const stats::Sample& ratios);

/// Returns the arm's distance from the predictions, in envelopes. It needs three passages that list top
/// tokens.
std::optional<stats::Interval> envelopes_from(const Passages& passages,
                                              const reference::Predictions& predictions);

Finding judge_distance(const Passages& passages, bool has_experts);

} // namespace assay::checks
