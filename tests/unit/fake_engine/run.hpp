#pragma once

#include "config/plan.hpp"
#include "faults.hpp"
#include "protocol/row.hpp"

namespace assay::fake {

struct Simulation {
  Rows rows;
  int launches = 0;
  Seconds time{}; ///< This is on the simulated clock, and includes the launches.
};

/// Runs the checks of the plan's first step in the runner's order, and marks the rows that block. The arm
/// "new" is a fake engine with `faults`, and any other arm is one with `base_faults`.
Simulation simulate(const Plan& plan, const Faults& faults, const Faults& base_faults = {});

inline Rows run(const Plan& plan, const Faults& faults, const Faults& base_faults = {}) {
  return simulate(plan, faults, base_faults).rows;
}

} // namespace assay::fake
