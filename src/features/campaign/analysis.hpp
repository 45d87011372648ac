#pragma once

// What a campaign's trials add up to. docs/campaigns.md gives the methods.

#include "base/stats/paired.hpp"
#include "store/attempt.hpp"

namespace assay::features {

using Trials = std::vector<const Attempt*>;

/// An earlier campaign's target goes by its name with this before it.
constexpr std::string_view k_earlier = "earlier:";

/// The planned attempts that ran to their end: one for each cell at most.
Trials trials_of(const Attempts& attempts);

/// Counts, the pass rate, the mean score and grade, and each measure's median with its coverage.
Json aggregate(const Trials& trials);

/// One for each value of "target", "model", "engine", "suite" or "treatment"; the last two also by target.
Json aggregates_by(const Trials& trials, std::string_view dimension);

/// The same trial on two targets, where they did not do alike.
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
  std::optional<stats::Interval> duration_ratio; ///< Over the pairs in which both passed.
  std::size_t timed_scenarios = 0;               ///< Those with a pair in the duration ratio.
  std::vector<Move> moves;
  std::optional<double> change_in_repeats; ///< Summed over the cells that were tried again.

  /// Grades are the finer measure, so they decide where there are any: one test, and not the better of two.
  const stats::PairedDifference& decisive() const { return grades ? *grades : passes; }

  /// 1 if the other is surely better, -1 if it is surely worse, and otherwise 0.
  int direction() const;
};

/// The baseline against each other target or, with none, the targets of each model among themselves; and each
/// target against its earlier self. They point into the record.
std::vector<Comparison> comparisons_of(const CampaignRecord& record);

/// The first repetition that moved, of each scenario that did, for the targets of this campaign.
std::vector<TrialCell> cells_to_repeat(const CampaignRecord& record);

} // namespace assay::features
