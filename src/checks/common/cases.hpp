#pragma once

// Checks of one engine's behaviour. Each is a list of cases; confirming a failure, shrinking it and comparing
// it with the baseline are done here, the same way for all.

#include "checks/check.hpp"
#include "checks/common/trial.hpp"

namespace assay::checks {

struct Case {
  std::string name;
  std::function<Task<Finding>(Trial&)> run;

  /// What `Trial::size` starts at, and how far halving it may go to shrink a failure.
  int size = 0;
  int least_size = 0;

  /// For what only two arms can show. It may amend the new arm's finding, unless either has failed.
  std::function<void(const Finding& base, Finding& candidate)> versus;
  /// Unless its check is named, the baseline is asked only if the new arm fails, and a mended fault goes
  /// unreported.
  bool is_costly = false;
  /// It sends what no ordinary client would, so a server given by URL gets it only with `--disruptive`.
  bool is_disruptive = false;
};

using Cases = std::vector<Case>;

/// Lists the cases that apply to an arm.
using CaseList = std::function<Cases(const Arm&, const Context&)>;

/// A check of a model that generates text.
Check case_check(std::string_view id, std::string_view question, CaseList list);

/// A check that also applies to a model that only embeds.
Check any_model_check(std::string_view id, std::string_view question, CaseList list);

inline Cases only_if(bool applies, Cases cases) {
  return applies ? std::move(cases) : Cases();
}

/// The same cases, each marked as disruptive.
CaseList disruptive(CaseList list);

/// A list of the same cases for every arm.
CaseList always(Cases cases);

/// `function` with its arguments after the trial bound.
template <typename... Parameters, typename... Arguments>
auto with(Task<Finding> (*function)(Trial&, Parameters...), Arguments... arguments) {
  return [=](Trial& trial) { return function(trial, arguments...); };
}

} // namespace assay::checks
