#pragma once

// This is the sequential test of a speed ratio. docs/speed.md describes it for users.

#include "base/stats/summary.hpp"

#include <array>
#include <optional>
#include <vector>

namespace assay::stats {

/// The chance that a run fails any speed metric of an arm that is as fast as its baseline.
constexpr double k_speed_false_alarm_rate = 0.05;
constexpr int k_speed_metrics = 3;

/// One speed measurement of each arm. Higher is faster.
struct Round {
  double base = 0;
  double null = 0; ///< A second measurement of the baseline.
  double candidate = 0;
};

/// Reduces the blocks of each round, of which there is at least one, to one speed for each arm.
///
/// A shared host switches between a few speeds. Neighbouring requests often meet the same one, so the median
/// of their ratios is far steadier than the mean. A median would hide a stall in a few requests, so it is
/// kept within two standard errors of the mean. The null arm gives that error, which is next to nothing on a
/// quiet host.
std::vector<Round> summarize_blocks(const std::vector<std::vector<Round>>& rounds);

/// The round counts at which the data may be judged.
using Looks = std::array<int, 3>;

enum class SpeedFinding {
  holds,  ///< A loss beyond the margin is ruled out.
  slower, ///< There is a loss, and its estimate is beyond the margin.
  open,   ///< A loss is neither shown nor ruled out.
  voided, ///< The null arm disagrees with the baseline.
};

struct SpeedJudgement {
  SpeedFinding finding = SpeedFinding::open;
  Interval ratio;      ///< The candidate's speed divided by the baseline's.
  Interval null_ratio; ///< The null arm's speed divided by the baseline's.
  double confidence = 0;
  /// For an open finding, about how many rounds would decide it. It is absent if that is over 1,000.
  std::optional<int> rounds_needed;
};

/// Judges at least two rounds. A run that ends between looks, for reasons other than its data, is judged at
/// the next look's confidence. The run's `comparisons` share its false-alarm rate equally.
SpeedJudgement judge_speed(const std::vector<Round>& rounds, const Looks& looks, double margin,
                           int comparisons = k_speed_metrics);

/// True if a speed ratio is so far beyond the margin that chance cannot explain it.
bool is_plain_loss(const Interval& ratio, double margin);

constexpr int k_least_confirming_rounds = 3;

/// The result of testing a suspected loss on fresh rounds, which played no part in finding it.
struct Confirmation {
  std::size_t rounds = 0;
  bool shows_loss = false;
  bool is_settled = false; ///< True if more rounds are not needed.
};

/// Runs Wald's sequential test on `fresh`, between no loss and most of the loss that `found` shows. `found`
/// needs at least two rounds.
Confirmation confirm_loss(const std::vector<Round>& found, const std::vector<Round>& fresh, double margin);

/// Returns the order of three arms in one block of a round. Any three consecutive blocks put each arm in each
/// place once, and any six consecutive rounds start with each of the six orders.
std::array<int, 3> balanced_order(int round, int block);

/// Orders any number of arms by Williams's design. Over `2 * arms` turns, each arm takes each place, and
/// follows each other arm, equally often.
std::vector<std::size_t> williams_order(std::size_t arms, std::size_t turn);

} // namespace assay::stats
