#pragma once

// Which rows stand in the way of a pass. docs/verdicts.md gives the rules.

#include "evidence/row.hpp"
#include "plan/plan.hpp"

#include <span>

namespace assay::checks {

/// Whether the row is about running the work, and not about what the user asked.
bool is_housekeeping(const Row& row);

/// Whether it was measured and judged, and is no housekeeping.
bool is_answer(const Row& row);

/// Sets `blocking` in all the rows of one step. A diagnostic's rows become skips that keep their findings.
void mark_blocking(std::span<Row> rows, const Item& item);

} // namespace assay::checks
