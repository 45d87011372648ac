#pragma once

#include "store/run_data.hpp"

#include <set>

namespace assay::features {

/// Returns the names of the campaign's scenarios that are not shipped with assay, and so are private.
std::set<std::string> user_scenarios(const RunData& run);

/// Returns the prompts and the files of those scenarios, in the run and in all its parts.
std::vector<std::string> user_scenario_texts(const RunData& run);

} // namespace assay::features
