#include "checks/profile/settings.hpp"

#include <set>

namespace assay::checks {

namespace {

constexpr std::string_view k_group = "settings.";
constexpr const char* k_others = "settings.others";
constexpr const char* k_default = "default";

/// Reads the settings. The entry "settings.others" says whether the list is complete.
Readings settings_in(const Facts& facts) {
  const auto found = facts.identity.readings.find("settings");
  if (found == facts.identity.readings.end()) {
    return {{k_others, {.absent = "its settings were not recorded"}}};
  }
  const Reading& all = found->second;
  Readings readings;
  for (const auto& [name, value] : all.value.members()) {
    readings[std::string(k_group) + name] = {value, all.source};
  }
  readings[k_others] = all.absent.empty() ? Reading{k_default, all.source} : Reading{.absent = all.absent};
  return readings;
}

Row setting_row(const std::string& name, const Pinned& pinned, const Reading& reading) {
  std::optional<Miss> miss;
  if (reading && !same_value(pinned.value, reading.value, false)) {
    miss = Miss{fmt::format("{} changed from {} to {}", name.substr(k_group.size()), value_text(pinned.value),
                            value_text(reading.value)),
                "The server runs with another setting than was measured. Restore it, or measure again."};
  }
  return pinned_row(k_settings_check, name, pinned, reading, miss);
}

} // namespace

bool is_setting(const std::string& name) {
  return name.starts_with(k_group);
}

std::optional<Pinned> pinned_setting(const PinnedValues& values, const std::string& name) {
  if (values.contains(name)) {
    return values.at(name);
  }
  const auto others = values.find(k_others);
  return others != values.end() && others->second.unobservable.empty() ? std::optional(others->second)
                                                                       : std::nullopt;
}

Rows measure_settings(const Facts& facts) {
  Rows rows;
  for (const auto& [name, reading] : settings_in(facts)) {
    rows.push_back(measured_row(k_settings_check, name, reading));
  }
  return rows;
}

Rows compare_settings(const PinnedValues& values, const Facts& facts) {
  const Readings readings = settings_in(facts);
  std::set<std::string> names;
  for (const auto& entry : readings) {
    names.insert(entry.first);
  }
  for (const auto& entry : values) {
    if (is_setting(entry.first)) {
      names.insert(entry.first);
    }
  }
  Rows rows;
  std::vector<std::string> unpinned;
  for (const std::string& name : names) {
    const Reading& reading = readings.at(readings.contains(name) ? name : k_others);
    if (const auto pinned = pinned_setting(values, name)) {
      rows.push_back(setting_row(name, *pinned, reading));
    } else if (name != k_others) {
      unpinned.push_back(fmt::format("{} ({})", name.substr(k_group.size()), value_text(reading.value)));
    }
  }
  if (!pinned_setting(values, k_others)) {
    unpinned.emplace_back(unpinned.empty() ? "the server's flags and variables"
                                           : "or any other flag or variable");
    rows.push_back(
        {.id = k_settings_check,
         .status = Status::skip,
         .reason = "not_pinned",
         .summary = fmt::format("the profile does not pin {}; to pin them, run assay profile measure "
                                "where the server's process can be seen",
                                join(unpinned, ", ")),
         .notable = true});
  }
  return rows;
}

} // namespace assay::checks
