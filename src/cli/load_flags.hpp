#pragma once

// The flags that `bench` and `tune` share.

#include "cli/plan_flags.hpp"

namespace assay::cli {

/// `own` followed by those, and then by the flags of any plan.
std::vector<Parameter> with_load_flags(std::vector<Parameter> own);

/// An arm as it is typed. It is a benchmark if its program is called one, or the flags say so.
ArmSpec timed_arm(const std::string& name, const std::string& text, const Arguments& arguments);

/// A step with its load, rounds and margin. Throws UsageError.
Item timing_step(const Arguments& arguments);

} // namespace assay::cli
