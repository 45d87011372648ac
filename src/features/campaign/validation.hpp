#pragma once

#include "features/campaign/scenarios.hpp"
#include "protocol/row.hpp"

namespace assay::features {

/// Proves a scenario without a model: its solution passes, and doing nothing and each spoiled solution fail.
Row validate(const Scenario& scenario);

} // namespace assay::features
