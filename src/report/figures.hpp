#pragma once

#include "report/blocks.hpp"
#include "report/result.hpp"

namespace assay::report {

/// Returns tables of what `bench` measured for each arm and load, and of the settings that `tune` screened.
Blocks tables_of(const Result& result);

} // namespace assay::report
