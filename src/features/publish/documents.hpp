#pragma once

#include "features/publish/public_run.hpp"
#include "report/report.hpp"

namespace assay::publication {

constexpr const char* k_index = "README.md";
constexpr const char* k_result = "result.json";

/// Counts what the evidence holds, such as trials, and verdicts that are only attested.
Json counts_of(const RunData& run, const report::Report& report);

/// Makes every file that follows from the evidence, one at a time.
void write_documents(const RunData& run, const report::Report& report, const Sink& sink);

} // namespace assay::publication
