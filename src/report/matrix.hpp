#pragma once

#include "report/result.hpp"
#include "report/table.hpp"

namespace assay::report {

/// Platforms against checks, from the newest preflight of each platform, version and model.
struct ReleaseMatrix {
  Verdict verdict = Verdict::pass;
  std::string headline;
  Table table; ///< A row a check, and a column a platform.
  Json json;
};

/// Throws UsageError for a run that is no preflight.
ReleaseMatrix release_matrix(std::vector<Result> results);

} // namespace assay::report
