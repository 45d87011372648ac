#pragma once

#include "checks/speed/heavy_use.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// Judges speed under heavy use, with the blocks of all these launches pooled. `margin` is that of the
/// rounds.
Rows heavy_speed_rows(std::span<const HeavyUse> launches, const HeavyLoad& load, double margin);

} // namespace assay::checks
