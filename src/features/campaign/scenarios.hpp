#pragma once

// Reads scenarios, whose files docs/scenarios.md describes.

#include "config/toml.hpp"
#include "store/campaign.hpp"

namespace assay::features {

extern const std::vector<std::string> k_tool_names;

/// A name that can stand in a folder's. Throws UsageError.
std::string read_name(const TomlValue& value);

/// The `[[scenarios]]` of a file. Throws UsageError.
Scenarios read_scenarios(const TomlValue& list);

/// The four suites of tasks, the vision tasks, and the quick suite of this seed.
Scenarios shipped_scenarios(std::int64_t seed);

/// Short questions with no tools, each graded by several checks.
Scenarios quick_suite(std::int64_t seed);

} // namespace assay::features
