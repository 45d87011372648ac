#pragma once

#include "checks/speed/rounds.hpp"

namespace assay::checks {

/// Compares one arm with the baseline on one metric, under one shape of load.
Row compared_row(const Rounds& rounds, std::size_t cell, std::size_t arm, const Metric& metric,
                 const SpeedDesign& design);

/// Returns the metrics that a shape of load gives.
std::vector<const Metric*> metrics_of(const Cell& cell);

/// Times a step that has a Bench, or whose arms are benchmark commands.
Task<Rows> run_bench(Context& context);

} // namespace assay::checks
