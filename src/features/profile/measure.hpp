#pragma once

#include "report/result.hpp"

namespace assay::features {

/// Writes what a passing run measured into its file of profiles. The profile is the one that the server
/// already has, or else a new one. If a command that was to justify carrying fails, nothing is written and
/// the verdict is a failure.
void write_profile(const Preflight& preflight, report::Result& result);

} // namespace assay::features
