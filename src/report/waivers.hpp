#pragma once

// Applies a plan's known issues to a run's rows.

#include "report/result.hpp"

namespace assay::report {

/// Links each waived failure to its known issue, and marks the issue as fixed if all its cases pass.
void apply_known_issues(Result& result);

/// Returns a sentence for each known issue that seems meant for a blocking failure, and does not waive it.
std::vector<std::string> missed_waivers(const Result& result);

} // namespace assay::report
