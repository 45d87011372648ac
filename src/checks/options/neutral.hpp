#pragma once

#include "base/json.hpp"

namespace assay::checks {

/// Returns each request option that is checked, with a value at which it leaves a greedy reply alone.
const Json& neutral_options();

} // namespace assay::checks
