#pragma once

#include "report/result.hpp"
#include "report/table.hpp"

namespace assay::features {

/// Tabulates platforms against checks, from the newest preflight of each platform, version and model.
struct ReleaseMatrix {
  report::Verdict verdict = report::Verdict::pass;
  std::string headline;
  report::Table table; ///< Rows are checks, and columns are platforms.
  Json json;
};

/// Throws UsageError for a run that is no preflight.
ReleaseMatrix release_matrix(std::vector<report::Result> results);

} // namespace assay::features
