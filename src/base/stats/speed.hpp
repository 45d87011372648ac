#pragma once

// The sequential test of a speed ratio. docs/speed.md gives the reasoning.

#include "base/stats/summary.hpp"

#include <array>
#include <optional>
#include <vector>

namespace assay::stats {

/// The chance that a run fails any speed metric of an arm that is as fast as its baseline.
constexpr double k_speed_false_alarm_rate = 0.05;
constexpr int k_speed_metrics = 3;

/// One observation of each arm, as speeds: higher is faster.
struct Round {
  double base = 0;
  double null = 0; ///< The baseline again.
  double candidate = 0;
};

/// The numbers of rounds after which the data may be judged.
using Looks = std::array<int, 3>;

enum class SpeedFinding {
  holds,  ///< A loss beyond the margin is ruled out.
  slower, ///< There is a loss, and its estimate is beyond the margin.
  open,   ///< Neither.
  voided, ///< The null arm disagrees with the baseline.
};

struct SpeedJudgement {
  SpeedFinding finding = SpeedFinding::open;
  Interval ratio;      ///< The candidate's speed over the baseline's.
  Interval null_ratio; ///< The null arm's over the baseline's.
  double confidence = 0;
  std::optional<int> rounds_needed; ///< If open: about how many would decide it, unless that is over 1,000.
};

/// Needs two rounds. A run that ends between looks, for reasons other than its data, is judged at the next
/// look's confidence. The run's `comparisons` share its false-alarm rate equally.
SpeedJudgement judge_speed(const std::vector<Round>& rounds, const Looks& looks, double margin,
                           int comparisons = k_speed_metrics);

/// Whether a ratio of speeds is so far beyond the margin that no chance explains it.
bool is_plain_loss(const Interval& ratio, double margin);

constexpr int k_least_confirming_rounds = 3;

/// What rounds that had no part in finding a loss say of it.
struct Confirmation {
  std::size_t rounds = 0;
  bool shows_loss = false;
  bool is_settled = false; ///< More rounds would be wasted.
};

/// Wald's sequential test between no loss and most of the one that `found` shows. `found` needs two rounds.
Confirmation confirm_loss(const std::vector<Round>& found, const std::vector<Round>& fresh, double margin);

/// The order of three arms in one block of a round. Any three blocks in a row put each arm in each place
/// once, and any six rounds in a row open with each of the six orders.
std::array<int, 3> balanced_order(int round, int block);

/// The same for any number of arms, by Williams's design: over twice that many turns, each arm is in each
/// place, and follows each other arm, equally often.
std::vector<std::size_t> williams_order(std::size_t arms, std::size_t turn);

} // namespace assay::stats
