// How each figure moved from build to build.
#pragma once

#include "report/report.hpp"

namespace assay::report {

/// The runs' reports, oldest first, as one table. The verdict is the last run's.
Report trend_of(const std::vector<Report>& runs);

/// The number that stands for a row of a report's JSON, if any does.
struct Figure {
  std::optional<double> value;
  std::string unit;
};
Figure figure_of(const Json& row);

/// What tells one machine's timings from another's: its processor, cores, memory and GPUs.
std::string hardware_label(const Json& host);

} // namespace assay::report
