#pragma once

#include "report/blocks.hpp"
#include "report/result.hpp"

namespace assay::report {

/// What `bench` measured of each arm under each shape of load, and the curve that `tune` screened.
Blocks tables_of(const Result& result);

} // namespace assay::report
