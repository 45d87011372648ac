#pragma once

// These functions read settings from an arm's command and environment.

#include "base/json.hpp"
#include "config/arm.hpp"

namespace assay::engine {

/// Returns the value of the last of these flags in the arm's command, after a space or `=`, or else that of
/// `variable`. A flag may have `_` for `-`. Python's own `-m` is ignored.
std::optional<std::string> launch_setting(const ArmSpec& arm, const std::vector<std::string>& flags,
                                          const std::string& variable = {});

std::optional<int> launch_count(const ArmSpec& arm, const std::vector<std::string>& flags,
                                const std::string& variable = {});

/// Removes each of these flags from the command, with its value. With `only_numbers`, a flag whose value is
/// no number stays.
void remove_flags(ArmSpec& arm, const std::vector<std::string>& flags, bool only_numbers = false);

/// Removes the flags that `launch_sampling` reads.
void remove_sampling_flags(ArmSpec& arm);

/// Returns the sampling defaults that the command sets, by the flags that llama-server and mlx-lm share.
Json launch_sampling(const ArmSpec& arm);

/// Returns the sampling defaults that variables such as `prefix` + "TOP_K" set. Builds differ in which of
/// them they read.
Json sampling_variables(const Environment& environment, const std::string& prefix);

} // namespace assay::engine
