#pragma once

#include <vector>

namespace assay::stats {

using Sample = std::vector<double>;

struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;

  /// The interval of e to the power of the quantity.
  Interval exp() const;
};

/// Each needs one value.
double mean(const Sample& sample);
double geometric_mean(const Sample& sample);

/// Needs two values.
double standard_deviation(const Sample& sample);

Sample logarithms(Sample sample);

/// Student's two-sided interval for the mean. Needs two values.
Interval mean_interval(const Sample& sample, double confidence);

/// Welch's two-sided interval for the mean of `a` less that of `b`. `a` needs two values; a `b` of one value
/// is taken as exact.
Interval difference_interval(const Sample& a, const Sample& b, double confidence);

/// The exact (Clopper-Pearson) two-sided interval for a proportion.
Interval proportion_interval(int events, int trials, double confidence);

/// The chance of `events` or more of all the events falling in the first of two samples, were their rates
/// equal.
double excess_rate_p_value(int events, int trials, int other_events, int other_trials);

/// The value at this share of the sorted sample, from 0 to 1, interpolated. Needs one value.
double quantile(Sample sample, double share);

inline double median(const Sample& sample) {
  return quantile(sample, 0.5);
}

} // namespace assay::stats
