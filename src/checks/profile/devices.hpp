#pragma once

#include "protocol/facts.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// llama-server opens a GPU even when it puts no layer there. So the row for "devices" is turned from a pass
/// into a skip unless the log has the count of offloaded layers. Any other row is returned as it is.
Row without_unproven_gpu(Row row, const Facts& facts);

} // namespace assay::checks
