#pragma once

#include "report/result.hpp"
#include "report/table.hpp"

namespace assay::features {

/// Platforms against checks, from the newest preflight of each platform, version and model.
struct ReleaseMatrix {
  report::Verdict verdict = report::Verdict::pass;
  std::string headline;
  report::Table table; ///< A row a check, and a column a platform.
  Json json;
};

/// Throws UsageError for a run that is no preflight.
ReleaseMatrix release_matrix(std::vector<report::Result> results);

} // namespace assay::features
