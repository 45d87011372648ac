#pragma once

// Reads scenarios, whose files docs/scenarios.md describes.

#include "config/toml.hpp"
#include "store/campaign.hpp"

namespace assay::features {

extern const std::vector<std::string> k_tool_names;

/// Reads a name that is safe to use in a folder's name. Throws UsageError.
std::string read_name(const TomlValue& value);

/// Reads the `[[scenarios]]` of a file. Throws UsageError.
Scenarios read_scenarios(const TomlValue& list);

/// Returns the four suites of tasks, the vision tasks, and the quick suite of this seed.
Scenarios shipped_scenarios(std::int64_t seed);

/// Generates short questions that need no tools. Each is graded by several checks.
Scenarios quick_suite(std::int64_t seed);

} // namespace assay::features
