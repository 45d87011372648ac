#include "base/stats/summary.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace assay::stats {

namespace {

double size_of(const Sample& sample) {
  return static_cast<double>(sample.size());
}

double variance_of_mean(const Sample& sample) {
  return sample.size() < 2 ? 0 : std::pow(standard_deviation(sample), 2) / size_of(sample);
}

} // namespace

Interval Interval::exp() const {
  return {std::exp(estimate), std::exp(low), std::exp(high)};
}

double mean(const Sample& sample) {
  return std::accumulate(sample.begin(), sample.end(), 0.0) / size_of(sample);
}

double geometric_mean(const Sample& sample) {
  return std::exp(mean(logarithms(sample)));
}

double standard_deviation(const Sample& sample) {
  const double centre = mean(sample);
  double squares = 0;
  for (const double value : sample) {
    squares += (value - centre) * (value - centre);
  }
  return std::sqrt(squares / (size_of(sample) - 1));
}

Sample logarithms(Sample sample) {
  std::ranges::transform(sample, sample.begin(), [](double value) { return std::log(value); });
  return sample;
}

Interval student_interval(double estimate, double variance, double degrees_of_freedom, double confidence) {
  const double t = quantile(boost::math::students_t(degrees_of_freedom), (1 + confidence) / 2);
  return {estimate, estimate - (t * std::sqrt(variance)), estimate + (t * std::sqrt(variance))};
}

Interval mean_interval(const Sample& sample, double confidence) {
  return student_interval(mean(sample), variance_of_mean(sample), size_of(sample) - 1, confidence);
}

Interval difference_interval(const Sample& a, const Sample& b, double confidence) {
  const double va = variance_of_mean(a);
  const double vb = variance_of_mean(b);
  const double spread = (va * va / (size_of(a) - 1)) + (vb * vb / std::max(1.0, size_of(b) - 1));
  const double degrees_of_freedom = spread > 0 ? (va + vb) * (va + vb) / spread : 1;
  return student_interval(mean(a) - mean(b), va + vb, degrees_of_freedom, confidence);
}

Interval proportion_interval(int events, int trials, double confidence) {
  using boost::math::binomial;
  const double tail = (1 - confidence) / 2;
  return {static_cast<double>(events) / trials, binomial::find_lower_bound_on_p(trials, events, tail),
          binomial::find_upper_bound_on_p(trials, events, tail)};
}

double excess_rate_p_value(int events, int trials, int other_events, int other_trials) {
  if (events == 0) {
    return 1;
  }
  const boost::math::binomial split(events + other_events,
                                    static_cast<double>(trials) / (trials + other_trials));
  return cdf(complement(split, events - 1));
}

double quantile(Sample sample, double share) {
  std::ranges::sort(sample);
  const double place = share * static_cast<double>(sample.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sample.at(below), sample.at(std::min(below + 1, sample.size() - 1)),
                   place - static_cast<double>(below));
}

} // namespace assay::stats
