#pragma once

// Decides which rows prevent a pass. docs/verdicts.md gives the rules.

#include "config/plan.hpp"
#include "protocol/row.hpp"

#include <span>

namespace assay::checks {

/// True if the row is about running the work, and not about what the user asked.
bool is_housekeeping(const Row& row);

/// True if the row was measured and judged, and is not housekeeping.
bool is_answer(const Row& row);

/// True for a row that says whether the arms' distributions agree, on any prompts.
bool compares_answers(const Row& row);

/// True if the row blocks and is known to be the arm's fault. Any other blocking row leaves the run without a
/// verdict.
bool fails_the_run(const Row& row);

/// True if the entry may waive a failure of this kind in this check. It says nothing of cases or items.
bool may_waive(const KnownIssue& issue, const Row& row);

/// Returns the loss of speed that a comparison must rule out to pass.
double largest_open_loss(Depth depth);

/// True if a row of speed is unresolved, and does not rule that loss out.
bool leaves_large_loss_open(const Row& row, Depth depth);

/// Sets `blocking` in all the rows of one step. A diagnostic's rows become skips that keep their findings.
void mark_blocking(std::span<Row> rows, const Plan& plan, const Item& item);

} // namespace assay::checks
