#include "base/stats/speed.hpp"

#include <algorithm>
#include <cmath>

namespace assay::stats {

namespace {

/// The looks share the false-alarm rate in these proportions. The last gets most, as it has the most data.
constexpr std::array<double, 3> k_look_shares{0.1, 0.3, 0.6};

/// A loss tends to be found when chance exaggerates it, so only this share of it is expected to recur.
constexpr double k_share_expected_again = 0.8;
/// These are log odds in favour of the loss. Odds of 99 to 1 either way settle the test, and about 3 to 1 are
/// needed to confirm the loss.
constexpr double k_settling_odds = 4.6;
constexpr double k_least_odds = 1;

/// If the three arms are equally noisy, a gain has this share of the variance of the null arm's difference.
constexpr double k_gain_variance_share = 0.75;

double gain_in(const Round& round) {
  return std::log(round.candidate / std::sqrt(round.base * round.null));
}

Sample gains_in(const std::vector<Round>& rounds) {
  Sample gains;
  std::ranges::transform(rounds, std::back_inserter(gains), gain_in);
  return gains;
}

Sample null_gains_in(const std::vector<Round>& rounds) {
  Sample gains;
  std::ranges::transform(rounds, std::back_inserter(gains),
                         [](const Round& round) { return std::log(round.null / round.base); });
  return gains;
}

double median_near_mean(const Sample& sample, double distance) {
  return std::clamp(median(sample), mean(sample) - distance, mean(sample) + distance);
}

/// The null arm is a second measure of the noise, and so doubles the degrees of freedom. It never lowers the
/// variance, and it counts for less the noisier the candidate is than the baseline.
Interval gain_interval(const Sample& gains, const Sample& null_gains, double confidence) {
  const auto rounds = static_cast<double>(gains.size());
  const double own = std::pow(standard_deviation(gains), 2);
  const double of_null = k_gain_variance_share * std::pow(standard_deviation(null_gains), 2);
  const double weight = of_null >= own ? 1 : std::pow(of_null / own, 2);
  const double variance = std::max(own, (own + of_null) / 2) / rounds;
  Interval gain = student_interval(mean(gains), variance, (rounds - 1) * (1 + weight), confidence);
  // Two rounds too often hide that the candidate is noisier, so showing a loss gets no such help.
  if (gains.size() == 2) {
    gain.high = student_interval(mean(gains), variance, 1, confidence).high;
  }
  return gain;
}

double squares_about_mean(const Sample& sample) {
  return sample.size() < 2 ? 0
                           : std::pow(standard_deviation(sample), 2) * static_cast<double>(sample.size() - 1);
}

double confidence_at(int rounds, const Looks& looks, int comparisons) {
  const auto look = std::ranges::lower_bound(looks.begin(), looks.end() - 1, rounds) - looks.begin();
  const double one_sided =
      k_speed_false_alarm_rate * (looks.front() == looks.back() ? 1 : k_look_shares.at(look)) / comparisons;
  return 1 - (2 * one_sided);
}

std::optional<int> rounds_to_decide(const Sample& differences, double margin) {
  constexpr double z = 2.33; // This is the normal quantile of the last look's confidence.
  const double estimate = mean(differences);
  const double edge = std::log(1 - margin);
  const double room = estimate > edge ? estimate - edge : -estimate;
  const double needed = std::ceil(std::pow(z * standard_deviation(differences) / room, 2)) + 3;
  if (!(needed <= 1000)) {
    return std::nullopt;
  }
  return std::max(static_cast<int>(needed), static_cast<int>(differences.size()) + 1);
}

} // namespace

std::vector<Round> summarize_blocks(const std::vector<std::vector<Round>>& rounds) {
  Sample null_squares;
  for (const std::vector<Round>& blocks : rounds) {
    std::ranges::transform(null_gains_in(blocks), std::back_inserter(null_squares),
                           [](double gain) { return gain * gain; });
  }
  std::vector<Round> summaries;
  for (const std::vector<Round>& blocks : rounds) {
    Sample speeds;
    Sample gains;
    for (const Round& block : blocks) {
      speeds.push_back(block.base);
      gains.insert(gains.end(),
                   {std::log(block.candidate / block.base), std::log(block.candidate / block.null)});
    }
    const double null_variance = mean(null_squares) / static_cast<double>(blocks.size());
    const double base = geometric_mean(speeds);
    const double null =
        base * std::exp(median_near_mean(null_gains_in(blocks), 2 * std::sqrt(null_variance)));
    const double gain = median_near_mean(gains, 2 * std::sqrt(k_gain_variance_share * null_variance));
    summaries.push_back({base, null, std::sqrt(base * null) * std::exp(gain)});
  }
  return summaries;
}

SpeedJudgement judge_speed(const std::vector<Round>& rounds, const Looks& looks, double margin,
                           int comparisons) {
  const Sample differences = gains_in(rounds);
  const Sample null_differences = null_gains_in(rounds);
  SpeedJudgement result;
  result.confidence = confidence_at(static_cast<int>(rounds.size()), looks, comparisons);
  result.ratio = gain_interval(differences, null_differences, result.confidence).exp();
  result.null_ratio = mean_interval(null_differences, result.confidence).exp();

  const Interval& null = result.null_ratio;
  if ((null.low > 1 || null.high < 1) && std::abs(null.estimate - 1) > margin) {
    result.finding = SpeedFinding::voided;
  } else if (result.ratio.high < 1 && result.ratio.estimate < 1 - margin) {
    result.finding = SpeedFinding::slower;
  } else if (result.ratio.low > 1 - margin) {
    result.finding = SpeedFinding::holds;
  } else {
    result.rounds_needed = rounds_to_decide(differences, margin);
  }
  return result;
}

bool is_plain_loss(const Interval& ratio, double margin) {
  // This uses the end of an interval twice as wide, because a few rounds can agree closely by chance.
  return ratio.high * ratio.high / ratio.estimate < std::pow(1 - margin, 3);
}

Confirmation confirm_loss(const std::vector<Round>& found, const std::vector<Round>& fresh, double margin) {
  if (fresh.empty()) {
    return {};
  }
  const Sample before = gains_in(found);
  const Sample after = gains_in(fresh);
  const double loss = std::min(k_share_expected_again * mean(before), std::log(1 - margin));
  const double variance = std::max(1e-12, (squares_about_mean(before) + squares_about_mean(after)) /
                                              static_cast<double>(before.size() + after.size() - 2));
  const double odds = static_cast<double>(after.size()) * loss * (mean(after) - (loss / 2)) / variance;
  // The median must agree, because a single stall can move the mean.
  return {fresh.size(), odds > k_least_odds && median(after) < 0,
          std::ssize(fresh) >= k_least_confirming_rounds && std::abs(odds) > k_settling_odds};
}

std::array<int, 3> balanced_order(int round, int block) {
  const int first = (round + block) % 3;
  const int step = round % 2 == 0 ? 1 : 2;
  return {first, (first + step) % 3, (first + (2 * step)) % 3};
}

std::vector<std::size_t> williams_order(std::size_t arms, std::size_t turn) {
  std::vector<std::size_t> order;
  order.reserve(arms);
  for (std::size_t place = 0; place < arms; ++place) {
    order.push_back(((place % 2 == 1 ? (place + 1) / 2 : arms - (place / 2)) + (turn / 2)) % arms);
  }
  if (turn % 2 == 1) {
    std::ranges::reverse(order);
  }
  return order;
}

} // namespace assay::stats
