#pragma once

#include "report/result.hpp"

namespace assay::features {

/// Writes the profile, rule or ledger line that a finished run was for. The result gains a note of what was
/// written, or of why it was not.
void write_outcome(report::Result& result);

} // namespace assay::features
