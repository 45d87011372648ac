#pragma once

#include "checks/common/capabilities.hpp"

namespace assay::checks {

constexpr const char* k_speed_gain = "speed.gain";
constexpr const char* k_speed_guard = "speed.guard";

/// The result of testing a setting on fresh rounds and against the guards.
struct Proof {
  Rows rows;
  std::string objection; ///< This is empty if the setting is harmless.
  bool is_open = false;  ///< The objection is only that the data did not decide.
  std::optional<Row> gain;
};

/// Tests one setting of the grid against `start`, the model's arm as it was given.
Task<Proof> prove(Context& context, const Arm& start, const TunedModel& model, std::size_t setting);

} // namespace assay::checks
