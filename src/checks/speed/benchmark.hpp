#pragma once

#include "checks/context.hpp"
#include "evidence/row.hpp"

namespace assay::checks {

/// The speed rows for two arms that are benchmark commands, from the rates that they print.
Task<Rows> time_benchmarks(Context& context);

} // namespace assay::checks
