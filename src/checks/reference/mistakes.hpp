#pragma once

// The mistakes that the reference can make on purpose, and how much of an arm's error each accounts for.

#include "base/stats/summary.hpp"
#include "checks/reference/passage.hpp"

namespace assay::checks {

using Variants = std::vector<reference::Variant>;

/// Mild ones, whose effect is in proportion to their size and can hide within the envelope.
Variants mild_mistakes(const reference::Description& model, std::size_t longest_sequence);

/// The wrong values that engines and conversions are known to use.
Variants gross_mistakes(const reference::Description& model, std::size_t longest_sequence);

/// Whether its value is a factor, which can be estimated. The others are made or not.
bool is_factor(reference::Mistake mistake);

/// The arm's error, less that of the courses `from`, regressed on the change from those to the courses `to`.
struct Projection {
  stats::Interval slope; ///< 1 if the arm computes `to`, and 0 if it computes `from`.
  double explained = 0;  ///< The share of the error that this accounts for.
};

/// Absent if the two differ in too few passages.
std::optional<Projection> project(const Passages& passages, const reference::Predictions& from,
                                  const reference::Predictions& to);

/// The factor that a slope along `probe` stands for, counted from `start`.
stats::Interval factor_at(const Projection& projection, const reference::Variant& probe, double start = 1);

/// Whether the slope is surely not zero, and stands for a mistake that is too large to be an effect of
/// rounding.
bool is_suspect(const reference::Variant& probe, const Projection& projection);

/// The factor that makes the roundest setting within the interval.
double roundest_factor(reference::Mistake mistake, const stats::Interval& factor,
                       const reference::Description& model);

/// "the RoPE base were 90,000, not 100,000".
std::string in_words(const reference::Variant& mistake, const reference::Description& model);

/// The setting that a variant stands for, such as 90000.
double setting_of(const reference::Variant& mistake, const reference::Description& model);

/// A course of a mistake has no normaliser, so each position's listed tokens get the arm's own total.
reference::Predictions normalised(const Passages& passages, reference::Predictions predictions);

} // namespace assay::checks
