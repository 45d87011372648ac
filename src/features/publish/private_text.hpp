#pragma once

// Takes out of a run's records the user's own words, and all that an engine or a command said after getting
// them. Each function keeps what it knows to be assay's wording or a number, and nothing else.

#include "store/run_data.hpp"

namespace assay::publication {

/// Removes the step's prompts, and what it expects of their replies.
void withhold_prompts(Item& item);

/// Leaves the row's outcome, its figures, and its summary up to the first quotation.
void withhold_engine_text(Row& row);

/// Does the same for a row of a command or a log, whose whole summary may be output.
void withhold_output(Row& row);

/// Removes the content of every scenario and the last reply of every attempt. For the user's own scenarios it
/// also removes what was seen in their attempts, and a judge's reasons.
void withhold_campaign_text(RunData& run);

} // namespace assay::publication
