#pragma once

// The settings in force, as values of a model's profile. Each is named such as "settings.context".

#include "checks/profile/standard.hpp"

namespace assay::checks {

constexpr const char* k_settings_check = "identity.settings";

bool is_setting(const std::string& name);

/// What `values` expect of a setting. One that they do not list is at its default, if they pin
/// "settings.others". Absent if they say nothing of it.
std::optional<Pinned> pinned_setting(const PinnedValues& values, const std::string& name);

/// The rows that hand the arm's settings to `profile measure`.
Rows measure_settings(const Facts& facts);

/// A row for each setting that is pinned or has left its default, and one for those that `values` say nothing
/// of. That one has the reason "not_pinned", and does not block unless it is required.
Rows compare_settings(const PinnedValues& values, const Facts& facts);

} // namespace assay::checks
