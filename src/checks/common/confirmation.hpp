#pragma once

// Turns one case's trials into one arm's finding, and two arms' findings into a row.

#include "checks/common/cases.hpp"

namespace assay::checks {

/// True for a crash or a hang.
bool died(const Finding& finding);

/// True if `again` is the same failure as `first`.
bool is_repeat(const Finding& first, const Finding& again);

/// True if one of its trials broke a rule that noise cannot break, and the repeats did not.
bool breaks_a_rule_sometimes(const Finding& finding);

bool is_out_of_time(const Finding& finding);

/// Marks a failure that the budget left no time to confirm. It blocks the run without failing it.
Finding left_unconfirmed(Finding failure);

/// Runs one trial. Each trial number has its own data.
Task<Finding> attempt(Context& context, const Arm& arm, const Case& subject, int number, int size);

/// Runs trials from number `first` on, until a failure is confirmed on fresh data or dismissed.
Task<Finding> confirm(Context& context, const Arm& arm, const Case& subject, int first);

/// Returns the same failure at the smallest size that still shows it.
Task<Finding> shrink(Context& context, const Arm& arm, const Case& subject, Finding finding);

Row row_of(std::string_view id, const Case& subject, const Finding& finding);

/// Returns the new arm's row, marked with what changed since the baseline.
Row row_against(std::string_view id, const Case& subject, const Finding& base, Finding candidate);

} // namespace assay::checks
