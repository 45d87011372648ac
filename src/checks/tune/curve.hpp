#pragma once

// What screening shows of a grid of settings. These are pure functions of its scores.

#include "base/stats/summary.hpp"
#include "config/bench.hpp"

namespace assay::checks {

struct Point {
  stats::Sample gains; ///< The logarithm of its speed over the start's, in each round that it had.
  std::string trouble; ///< Why it could not be timed.

  double gain() const { return gains.empty() ? 0 : stats::mean(gains); }
};

class Curve {
public:
  explicit Curve(const Tuning& tuning) : points(tuning.grid.size()), m_grid(tuning.grid) {}

  /// Returns the standard deviation of one gain, from how the start differed from its null arm.
  double noise() const;

  /// Returns the settings that more rounds could still show to be the best.
  std::vector<std::size_t> contenders() const;

  /// Returns the settings whose speed cannot be told from the best.
  std::vector<std::size_t> plateau() const;

  /// Returns the settings that seem to gain, in the order to confirm them. The plateau comes first, starting
  /// with those that change the fewest knobs by the least. The rest follow by their gain.
  std::vector<std::size_t> ranking() const;

  /// Returns the logarithm of the largest change in speed that this knob made with the others fixed.
  double effect_of(std::size_t knob) const;
  /// An effect below this may be noise.
  double least_effect() const;

  std::vector<Point> points; ///< These are in grid order. The first is the start, and has no gains.
  stats::Sample null_differences;

private:
  std::vector<std::size_t> within(double errors) const;

  std::vector<Levels> m_grid;
};

/// A gain below this is not worth a rule.
constexpr double k_least_gain = 0.02;

} // namespace assay::checks
