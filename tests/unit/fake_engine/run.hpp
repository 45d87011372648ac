#pragma once

#include "config/plan.hpp"
#include "faults.hpp"
#include "protocol/row.hpp"

namespace assay::fake {

/// Runs the checks of the plan's first step, and marks the rows that block. The arm "new" is a fake engine
/// with `faults`, and any other arm is one with `base_faults`.
Rows run(const Plan& plan, const Faults& faults, const Faults& base_faults = {});

} // namespace assay::fake
