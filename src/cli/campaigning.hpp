#pragma once

// What the verbs about campaigns have in common.

#include "cli/verb.hpp"
#include "store/journal.hpp"
#include "store/store.hpp"

#include "runner/arm_pool.hpp"

namespace assay::cli {

/// Runs what is left of the campaign, and reports it. Returns the exit code.
int finish_campaign(Store& store, runner::ArmPool& fleet, const Arguments& arguments);

/// The trials of the campaign, or of the merged shards, in this folder, to hold another against. Throws
/// UsageError.
Attempts earlier_trials(const fs::path& folder);

/// The cell of a trial that was attempted. Throws UsageError.
TrialCell cell_named(const CampaignRecord& record, const std::string& name);

} // namespace assay::cli
