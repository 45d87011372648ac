#pragma once

// The mistakes that the reference can make on purpose, and how much of an arm's error each accounts for.

#include "base/stats/summary.hpp"
#include "checks/reference/passage.hpp"

namespace assay::checks {

using Variants = std::vector<reference::Variant>;

/// Returns the mild mistakes, whose effect is proportional to their size and can hide within the envelope.
Variants mild_mistakes(const reference::Description& model, std::size_t longest_sequence);

/// Returns the wrong values that engines and conversions are known to use.
Variants gross_mistakes(const reference::Description& model, std::size_t longest_sequence);

/// True if the mistake's value is a factor that can be estimated. The other mistakes are either made or not.
bool is_factor(reference::Mistake mistake);

/// The regression of the arm's difference from the predictions `from` on the change from those to `to`.
struct Projection {
  stats::Interval slope; ///< 1 if the arm computes `to`, and 0 if it computes `from`.
  double explained = 0;  ///< The share of the error that this accounts for.
};

/// Returns nothing if the two predictions differ in too few passages.
std::optional<Projection> project(const Passages& passages, const reference::Predictions& from,
                                  const reference::Predictions& to);

/// Returns the factor that a slope along `probe` stands for, counted from `start`.
stats::Interval factor_at(const Projection& projection, const reference::Variant& probe, double start = 1);

/// True if the slope is surely not zero, and stands for a mistake that is too large to be an effect of
/// rounding.
bool is_suspect(const reference::Variant& probe, const Projection& projection);

/// Returns the factor that makes the roundest setting within the interval.
double roundest_factor(reference::Mistake mistake, const stats::Interval& factor,
                       const reference::Description& model);

/// Describes a mistake, as in "the RoPE base were 90,000, not 100,000".
std::string in_words(const reference::Variant& mistake, const reference::Description& model);

/// Returns the setting that a variant stands for, such as 90000.
double setting_of(const reference::Variant& mistake, const reference::Description& model);

/// Predictions made with a mistake have no normaliser, so each position's listed tokens get the arm's own
/// total.
reference::Predictions normalised(const Passages& passages, reference::Predictions predictions);

} // namespace assay::checks
