#pragma once

// Finds the trials that a user names on the command line.

#include "store/attempt.hpp"

namespace assay::features {

/// The trials of the campaign, or of the merged shards, in this folder, to hold another against. Throws
/// UsageError.
Attempts earlier_trials(const fs::path& folder);

/// The cell of a trial that was attempted. Throws UsageError.
TrialCell cell_named(const CampaignRecord& record, const std::string& name);

} // namespace assay::features
