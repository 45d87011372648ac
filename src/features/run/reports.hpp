#pragma once

// Picks the report that fits a run of any kind, and writes it to the folder.

#include "report/report.hpp"

namespace assay::features {

/// Reports a run of checks, a campaign, a merge or a bisection, with any figures that were derived later.
report::Report report_of_run(const RunData& run, bool colour = false);

/// Reports several runs, oldest first. Preflights make a release matrix and two campaigns a paired
/// comparison; the trend follows either. In a paired comparison the later run gains the earlier one's trials.
report::Report report_of_runs(std::vector<RunData>& runs);

/// Returns the report as a page, with the run's outputs, images, memory and transcripts.
std::string page_of(const report::Report& report, const RunData& run);

/// Whether a report for the terminal may have colours.
bool has_colour();

/// Writes the run's report.md and report.html.
void write_report(const report::Report& report, const RunData& run);

/// Reads the run in this folder again, and rewrites its report.
report::Report refresh_report(const fs::path& folder);

} // namespace assay::features
