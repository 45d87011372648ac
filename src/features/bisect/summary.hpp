#pragma once

#include "report/report.hpp"

namespace assay::features {

/// Reports the build that a bisection found, and each build that it tried.
report::Report bisection_report(const RunData& run);

} // namespace assay::features
