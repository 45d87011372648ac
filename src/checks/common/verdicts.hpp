#pragma once

// How one case's trials become one arm's finding, and two arms' findings a row.

#include "checks/common/cases.hpp"

namespace assay::checks {

/// Whether `again` is the failure that `first` is.
bool is_repeat(const Finding& first, const Finding& again);

/// Whether one of its trials broke a rule that noise cannot break, and the repeats did not.
bool breaks_a_rule_sometimes(const Finding& finding);

/// A failure that the budget left no time to confirm. It blocks the run without failing it.
Finding left_unconfirmed(Finding failure);

/// One trial. Each `attempt` has its own data.
Task<Finding> attempt(Context& context, const Arm& arm, const Case& subject, int number, int size);

/// Trials from number `first` on, until a failure is confirmed on fresh data or dismissed.
Task<Finding> confirm(Context& context, const Arm& arm, const Case& subject, int first);

/// The same failure at the smallest size that still shows it.
Task<Finding> shrink(Context& context, const Arm& arm, const Case& subject, Finding finding);

Row row_of(std::string_view id, const Case& subject, const Finding& finding);

/// The new arm's row, marked with what changed since the baseline.
Row row_against(std::string_view id, const Case& subject, const Finding& base, Finding candidate);

} // namespace assay::checks
