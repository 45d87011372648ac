#pragma once

// Makes the arms that `tune` times from one arm and its knobs.

#include "config/bench.hpp"

namespace assay::features {

/// Reads "NAME=V1,V2". The arm's own value is looked for under each of the knob's names, which come from the
/// engine's `help` text. Throws UsageError.
Knob parse_knob(std::string_view text, const ArmSpec& arm, std::string_view help);

/// Returns what the arm's engine prints for `--help`, if it is known to take that flag.
std::string help_of(const ArmSpec& arm);

/// Returns every combination of values, with the arm's own first. Throws UsageError if there are too many.
std::vector<Levels> grid_of(const std::vector<Knob>& knobs);

/// Returns the arm with all the knobs removed and these settings added.
ArmSpec with_settings(ArmSpec arm, const std::vector<Knob>& knobs,
                      const std::vector<std::pair<std::string, std::string>>& settings);

} // namespace assay::features
