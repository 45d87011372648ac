#pragma once

// The settings in force, as values of a model's profile. Each is named such as "settings.context".

#include "checks/profile/expected.hpp"

namespace assay::checks {

constexpr const char* k_settings_check = "identity.settings";

bool is_setting(const std::string& name);

/// Returns what `values` expect of a setting, if anything. If they pin "settings.others", an unlisted setting
/// is expected at its default.
std::optional<Pinned> pinned_setting(const PinnedValues& values, const std::string& name);

/// Returns the rows that hand the arm's settings to `profile measure`.
Rows measure_settings(const Facts& facts);

/// Returns a row for each setting that is pinned or has left its default, and one for all those that `values`
/// do not cover. That last row has the reason "not_pinned", and blocks only if it is required.
Rows compare_settings(const PinnedValues& values, const Facts& facts);

} // namespace assay::checks
