#pragma once

// Aggregates and compares a campaign's trials. docs/campaigns.md gives the methods.

#include "base/stats/paired.hpp"
#include "store/attempt.hpp"

namespace assay::features {

using Trials = std::vector<const Attempt*>;

/// The names of an earlier campaign's targets get this prefix.
constexpr std::string_view k_earlier = "earlier:";

/// Returns the planned attempts that ran to their end. A cell has one at most.
Trials trials_of(const Attempts& attempts);

/// Returns the counts, the pass rate, the mean score and grade, and each measure's median with its coverage.
Json aggregate(const Trials& trials);

/// Returns one aggregate for each value of "target", "model", "engine", "suite" or "treatment". The last two
/// are also split by target.
Json aggregates_by(const Trials& trials, std::string_view dimension);

/// Pairs the attempts of two targets at a trial on which their results differ.
struct Move {
  const Attempt* base;
  const Attempt* other;
  bool is_large = false;        ///< The outcome or the grade moved, or the tokens by over a quarter.
  std::optional<bool> repeated; ///< Whether it moved the same way when it was tried again.
};

struct Comparison {
  std::string base;
  std::string other;
  int pairs = 0;
  stats::PairedDifference passes;
  std::optional<stats::PairedDifference> grades;
  int only_base_passed = 0;
  int only_other_passed = 0;
  int both_passed = 0;
  std::optional<stats::Interval> duration_ratio; ///< It covers the pairs in which both passed.
  std::size_t timed_scenarios = 0;               ///< It counts the scenarios in the duration ratio.
  std::vector<Move> moves;
  std::optional<double> change_in_repeats; ///< It is summed over the cells that were tried again.

  /// Grades are finer than passes, so they decide where there are any. Only one test is used, never the
  /// better of two.
  const stats::PairedDifference& decisive() const { return grades ? *grades : passes; }

  /// Returns 1 if the other target is surely better, -1 if it is surely worse, and otherwise 0.
  int direction() const;
};

/// Compares the baseline with each other target or, without a baseline, the targets of each model with one
/// another. Each target is also compared with its earlier trials. The results point into the record.
std::vector<Comparison> comparisons_of(const CampaignRecord& record);

/// Returns, for this campaign's targets, the first repetition that moved in each scenario.
std::vector<TrialCell> cells_to_repeat(const CampaignRecord& record);

} // namespace assay::features
