#pragma once

// Measures how much harmless changes move an arm's distributions. The relations take their tolerances from
// this.

#include "oracle/trace.hpp"

namespace assay {

/// Below this, differences are of the size of float16 rounding, whatever the controls show.
constexpr double k_noise_floor = 1e-5;

/// This floor applies to log-probabilities that the engine rounds to bfloat16.
constexpr double k_coarse_noise_floor = 1.5e-3;

/// No harmless change is known to cause this much noise. A control that shows more is itself at fault.
constexpr double k_implausible_noise = 0.04;

/// A control compares an arm's replies with its own replies after one harmless change.
struct Control {
  std::string name;
  std::vector<Trace> traces;

  /// Returns the mean shift of each prompt that the change reached. Many changes leave some prompts identical
  /// to the bit, and counting those would understate the noise of one that reaches them all.
  std::vector<double> disturbed() const;

  /// Returns the geometric mean of `disturbed`, or nothing if too few prompts were disturbed.
  std::optional<double> level() const;
};

/// A mean shift below this, in nats, is never a failure, so noise need not be measured for it.
constexpr double k_least_shift_limit = 0.01;

/// Returns the floor that the resolution of these traces' log-probabilities sets.
double noise_floor(const std::vector<Trace>& traces);

/// Returns the mean shift that two paths of one arm may show. The quieter control decides, so that a broken
/// cache or batch cannot excuse itself.
double shift_limit(const std::vector<Control>& controls);

/// Returns the shift that noise never gives a single position, where it allows a mean of `limit`.
double gross_shift(double limit);

/// Returns the trace's mean shift, to be held against `limit`. Rounding now and then gives a token other
/// experts, which shifts that one position far more than the controls show. So with experts the largest shift
/// counts as zero, unless it is gross.
double judged_shift(const Trace& trace, double limit, bool may_have_experts);

} // namespace assay
