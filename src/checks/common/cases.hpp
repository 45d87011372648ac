#pragma once

// Checks of one engine's behaviour. Each is a list of cases; confirming a failure, shrinking it and comparing
// it with the baseline are done here, the same way for all.

#include "checks/check.hpp"
#include "checks/common/trial.hpp"

namespace assay::checks {

struct Case {
  std::string name;
  std::function<Task<Finding>(Trial&)> run;

  /// `Trial::size` starts at `size`. Shrinking a failure halves it, down to `least_size`.
  int size = 0;
  int least_size = 0;

  /// Looks for faults that only a comparison of two arms can show. It may amend the new arm's finding, and is
  /// not called if either arm has failed.
  std::function<void(const Finding& base, Finding& candidate)> compare_with_base;
  /// If true, the baseline is asked only after the new arm fails, so a fix goes unreported. Naming the check
  /// overrides this.
  bool is_costly = false;
  /// True if the case sends what no ordinary client would. A server given by URL then gets it only with
  /// `--disruptive`.
  bool is_disruptive = false;
};

using Cases = std::vector<Case>;

/// Runs the cases that the check's row lists, on the new arm and as far as needed on the baseline.
Task<Rows> run_cases(Context& context, const Question& question);

/// Returns the row of a case that both arms were asked. It first asks again where one finding may be chance.
Task<Row> compare_case(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                       Finding base, Finding candidate);

inline Cases only_if(bool applies, Cases cases) {
  return applies ? std::move(cases) : Cases();
}

/// Returns `function` with every argument after the trial bound.
template <typename... Parameters, typename... Arguments>
auto with(Task<Finding> (*function)(Trial&, Parameters...), Arguments... arguments) {
  return [=](Trial& trial) { return function(trial, arguments...); };
}

} // namespace assay::checks
