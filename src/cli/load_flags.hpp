#pragma once

// Declares and reads the flags that `bench` and `tune` share.

#include "cli/plan_flags.hpp"

namespace assay::cli {

/// Returns `own`, followed by the load flags and the flags of `with_plan_flags`.
std::vector<Parameter> with_load_flags(std::vector<Parameter> own);

/// Parses an arm. It is a benchmark if its program's name contains "bench", or if the flags say so.
ArmSpec timed_arm(const std::string& name, const std::string& text, const Arguments& arguments);

/// Returns a step with the load, rounds and margin that the flags give. Throws UsageError.
Item timing_step(const Arguments& arguments);

} // namespace assay::cli
