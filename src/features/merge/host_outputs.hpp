#pragma once

#include "store/run_data.hpp"

namespace assay::features {

/// Compares each host's greedy replies with those of the first host that got the same requests. No control
/// measures the noise between machines, so a difference is described and blocks nothing.
Rows compare_outputs(const std::vector<RunData>& parts);

} // namespace assay::features
