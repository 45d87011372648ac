#pragma once

#include "checks/speed/heavy_use.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// Returns the rows of `memory.peak` and `memory.growth`: one of each for the host, and for each GPU in use.
Rows heavy_memory_rows(const HeavyUse& use, const Arm& base, const Arm& own, const Item& item);

} // namespace assay::checks
