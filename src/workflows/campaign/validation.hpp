#pragma once

#include "evidence/row.hpp"
#include "plan/campaign/scenario.hpp"

namespace assay::workflows {

/// Proves a scenario without a model: its solution passes, and doing nothing and each spoiled solution fail.
Row validate(const Scenario& scenario);

} // namespace assay::workflows
