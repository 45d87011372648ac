#pragma once

#include "config/campaign/scenario.hpp"
#include "protocol/row.hpp"

namespace assay::workflows {

/// Proves a scenario without a model: its solution passes, and doing nothing and each spoiled solution fail.
Row validate(const Scenario& scenario);

} // namespace assay::workflows
