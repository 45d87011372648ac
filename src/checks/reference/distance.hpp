#pragma once

// Whether an arm lies within the envelope. docs/reference.md gives the rules and their reasons.

#include "base/stats/summary.hpp"
#include "checks/common/trial.hpp"
#include "checks/reference/passage.hpp"

namespace assay::checks {

/// Healthy engines lie near one envelope from the reference, and the mildest damage worth catching near ten.
constexpr double k_envelopes_allowed = 3;

constexpr double k_reference_confidence = 0.99;

/// The geometric mean of one ratio for each prompt. Absent with under three.
std::optional<stats::Interval> ratio_over_prompts(const stats::Sample& ratios);

/// The arm's distance from one course for each passage, in envelopes. Absent with under three that have
/// lists.
std::optional<stats::Interval> envelopes_from(const Passages& passages,
                                              const reference::Predictions& predictions);

Finding judge_distance(const Passages& passages, bool has_experts);

} // namespace assay::checks
