#pragma once

// From an arm and its knobs to the arms that `tune` times.

#include "config/bench.hpp"

namespace assay::features {

/// Reads "NAME=V1,V2". What the arm sets itself is found under any of the knob's names, which come from
/// `help`, the engine's own. Throws UsageError.
Knob parse_knob(std::string_view text, const ArmSpec& arm, std::string_view help);

/// What the arm's engine prints for `--help`, if it is one that is known to take that.
std::string help_of(const ArmSpec& arm);

/// Every combination, with the arm as it was given first. Throws UsageError past the limit.
std::vector<Levels> grid_of(const std::vector<Knob>& knobs);

/// The arm without any of the knobs, and then with these settings.
ArmSpec with_settings(ArmSpec arm, const std::vector<Knob>& knobs,
                      const std::vector<std::pair<std::string, std::string>>& settings);

} // namespace assay::features
