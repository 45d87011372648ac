#pragma once

#include "store/attempt.hpp"

namespace assay::features {

/// Sets an attempt's outcome, blame and score from its marks, events and measures, and from nothing else.
void decide_outcome(Attempt& attempt, const Scenario& scenario);

} // namespace assay::features
