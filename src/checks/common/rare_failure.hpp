#pragma once

#include "checks/common/cases.hpp"

namespace assay::checks {

/// Takes a failure that three repeats did not confirm, and tells by its rate on each arm whether it is new.
/// Returns a failure with that rate if so. Otherwise it returns `first`, or a pass if noise can explain it.
Task<Finding> confirm_by_rate(Context& context, const Arm& base, const Arm& arm, const Case& subject,
                              Finding first);

} // namespace assay::checks
