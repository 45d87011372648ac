#pragma once

// What the verbs about campaigns have in common.

#include "cli/verb.hpp"
#include "evidence/journal.hpp"
#include "evidence/store.hpp"
#include "report/campaign/summary.hpp"
#include "runner/fleet.hpp"

namespace assay::cli {

/// Runs what is left of the campaign, and reports it. Returns the exit code.
int finish_campaign(Store& store, runner::Fleet& fleet, const Arguments& arguments);

/// Writes report.md anew, and returns what it says.
report::CampaignSummary write_campaign_report(const Store& store);

/// The result, held against the campaign in `earlier` if that is given.
report::CampaignSummary read_campaign_summary(const Store& store, const fs::path& earlier = {});

/// Returns its exit code.
int print_campaign(const Store& store, const report::CampaignSummary& summary, const Arguments& arguments);

/// The cell of a trial that was attempted. Throws UsageError.
TrialCell cell_named(const CampaignRecord& record, const std::string& name);

} // namespace assay::cli
