#pragma once

#include "checks/profile/standard.hpp"

namespace assay::checks {

/// Why an image's token counts differ from those expected, judged by which of them do.
Miss diagnose_ladder(const PinnedValues& expected, const Readings& seen, const std::string& name);

/// "flat" if every rung has the same count, else "dynamic".
std::string scaling_of(const std::vector<double>& rungs);

} // namespace assay::checks
