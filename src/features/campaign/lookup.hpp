#pragma once

// Finds the trials that a user names on the command line.

#include "store/attempt.hpp"

namespace assay::features {

/// Returns the trials of the campaign or merged shards in this folder, for another campaign to be compared
/// with. Throws UsageError.
Attempts earlier_trials(const fs::path& folder);

/// Finds an attempted trial's cell by its name. Throws UsageError.
TrialCell cell_named(const CampaignRecord& record, const std::string& name);

} // namespace assay::features
