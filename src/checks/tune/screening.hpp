#pragma once

#include "checks/speed/rounds.hpp"
#include "checks/tune/curve.hpp"

namespace assay::checks {

/// Returns the load that a setting is to speed up: one stream.
Cell tuned_cell(const Context& context);

/// Times every setting once on each model that is no control, and the contenders a few times more. `starts`
/// has each model's arm as it was given.
Task<Curve> screen(Context& context, const std::vector<Arm>& starts);

/// Returns a row for each knob, which says whether it affects speed, and one with the whole curve.
Rows screening_rows(const Tuning& tuning, const Curve& curve);

} // namespace assay::checks
