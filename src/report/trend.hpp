// Shows how each figure changed from build to build.
#pragma once

#include "report/report.hpp"

namespace assay::report {

/// Combines the runs' reports, oldest first, into one table. The verdict is the last run's.
Report trend_of(const std::vector<Report>& runs);

/// The main number of a row in a report's JSON, if it has one.
struct Figure {
  std::optional<double> value;
  std::string unit;
};
Figure figure_of(const Json& row);

/// Describes the hardware that affects timings: the processor, cores, memory and GPUs.
std::string hardware_label(const Json& host);

} // namespace assay::report
