#pragma once

#include "report/result.hpp"

namespace assay::features {

/// Does what a finished run was for, besides judging: writes its profile, its rule or its line in a ledger.
/// What was done, or stood in the way, is added to the result.
void act_on(report::Result& result);

} // namespace assay::features
