#pragma once

#include "checks/vision/exercises.hpp"
#include "store/campaign.hpp"

namespace assay::features {

/// Returns the vision exercise that a scenario with a drawing asks at this seed.
inline checks::Exercise exercise_of(const Scenario& scenario, std::int64_t seed) {
  stats::Random random(static_cast<std::uint64_t>(seed), scenario.name);
  return checks::exercise_named(scenario.drawing, random);
}

} // namespace assay::features
