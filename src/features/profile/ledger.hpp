#pragma once

#include "report/result.hpp"

namespace assay::features {

/// Appends one line of JSON for each arm that a preflight identified, and notes that in the result. Throws
/// Error.
void append_to_ledger(report::Result& result, const fs::path& ledger);

} // namespace assay::features
