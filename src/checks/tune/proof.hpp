#pragma once

#include "checks/common/capabilities.hpp"

namespace assay::checks {

constexpr const char* k_speed_gain = "speed.gain";
constexpr const char* k_speed_guard = "speed.guard";

/// What came of holding a setting to fresh rounds and to the guards.
struct Proof {
  Rows rows;
  std::string objection; ///< Empty if it is harmless.
  bool is_open = false;  ///< The objection is only that the data did not decide.
  std::optional<Row> gain;
};

/// Holds one setting of the grid against `start`, the model's arm as it was given.
Task<Proof> prove(Context& context, const Arm& start, const TunedModel& model, std::size_t setting);

} // namespace assay::checks
