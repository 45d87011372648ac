#pragma once

// Each function here does what is left of a run and writes its reports. An interrupt cuts the work short and
// keeps what was done.

#include "features/run/run.hpp"
#include "report/report.hpp"

namespace assay::features {

/// Also writes the ready issues, and the profile, rule or ledger line that the run was for.
report::Report finish_checks(Run& run);

report::Report finish_campaign(Run& run);

} // namespace assay::features
