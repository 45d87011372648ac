#pragma once

#include <vector>

namespace assay::stats {

using Sample = std::vector<double>;

struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;

  /// Exponentiates the estimate and both ends.
  Interval exp() const;
};

/// Both means need at least one value.
double mean(const Sample& sample);
double geometric_mean(const Sample& sample);

/// The sample needs at least two values.
double standard_deviation(const Sample& sample);

Sample logarithms(Sample sample);

/// Returns Student's two-sided interval for an estimate that has this variance.
Interval student_interval(double estimate, double variance, double degrees_of_freedom, double confidence);

/// Returns Student's two-sided interval for the mean of at least two values.
Interval mean_interval(const Sample& sample, double confidence);

/// Returns Welch's two-sided interval for mean(a) - mean(b). `a` needs at least two values. A `b` of one
/// value is taken as exact.
Interval difference_interval(const Sample& a, const Sample& b, double confidence);

/// Returns the exact (Clopper-Pearson) two-sided interval for a proportion.
Interval proportion_interval(int events, int trials, double confidence);

/// Returns the probability that the first sample would have at least `events` of all the events, if both
/// samples had the same rate.
double excess_rate_p_value(int events, int trials, int other_events, int other_trials);

/// Returns the interpolated quantile at `share`, from 0 to 1. The sample must not be empty.
double quantile(Sample sample, double share);

inline double median(const Sample& sample) {
  return quantile(sample, 0.5);
}

} // namespace assay::stats
