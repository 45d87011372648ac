#include "base/stats/paired.hpp"

#include "base/stats/random.hpp"

#include <algorithm>
#include <cmath>

namespace assay::stats {

namespace {

constexpr double k_steps = 60;
constexpr int k_resamples = 2000;

/// This is the sum of the normal quantiles for a 5% test and for 80% power, divided by the first.
constexpr double k_power_over_margin = (1.96 + 0.8416) / 1.96;

double sign_flip_p(const Sample& differences) {
  // chances[s] is the probability that the sizes given a plus sign add up to s.
  std::vector<double> chances{1};
  long positive = 0;
  for (const double difference : differences) {
    const long size = std::lround(std::abs(difference) * k_steps);
    positive += difference > 0 ? size : 0;
    chances.resize(chances.size() + size);
    for (auto sum = std::ssize(chances) - 1; sum >= 0 && size > 0; --sum) {
      chances[sum] = (chances[sum] + (sum >= size ? chances[sum - size] : 0)) / 2;
    }
  }
  double tail = 0;
  for (long sum = 0; sum <= std::min<long>(positive, std::ssize(chances) - 1 - positive); ++sum) {
    tail += chances[sum];
  }
  return std::min(1.0, 2 * tail);
}

} // namespace

PairedDifference paired_difference(const Sample& differences) {
  PairedDifference result{
      .mean = {0, -1, 1},
      .p = sign_flip_p(differences),
      .units = static_cast<int>(differences.size()),
      .differing = static_cast<int>(std::ranges::count_if(differences, [](double d) { return d != 0; }))};
  if (result.units < 2) {
    result.mean.estimate = differences.empty() ? 0 : differences[0];
    return result;
  }
  const double bound = 1 - std::pow(0.05, 1.0 / result.units);
  result.mean = result.differing == 0 ? Interval{0, -bound, bound} : mean_interval(differences, 0.95);
  // The test cannot be significant unless at least six units differ.
  result.detectable = std::clamp(k_power_over_margin * (result.mean.high - result.mean.estimate),
                                 std::min(1.0, 6.0 / result.units), 1.0);
  result.mean.low = std::max(result.mean.low, -1.0);
  result.mean.high = std::min(result.mean.high, 1.0);
  return result;
}

Interval median_by_groups(const std::vector<Sample>& groups) {
  Random random(1, "median by groups");
  const auto median_of = [&](bool resampled) {
    Sample all;
    for (const Sample& own : groups) {
      const Sample& group = resampled ? random.pick(groups) : own;
      all.insert(all.end(), group.begin(), group.end());
    }
    return median(all);
  };
  Sample medians(k_resamples);
  std::ranges::generate(medians, [&] { return median_of(true); });
  return {median_of(false), quantile(medians, 0.025), quantile(medians, 0.975)};
}

} // namespace assay::stats
