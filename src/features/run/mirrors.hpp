#pragma once

#include "config/plan.hpp"

namespace assay::features {

/// Decides what the mirror does for each launched server whose checks can use it, unless the plan has. Throws
/// UsageError for an arm that needs a model and has none.
void assign_mirrors(Plan& plan);

} // namespace assay::features
