#pragma once

#include "base/record.hpp"

namespace assay {

/// Says which differences between two replies are tolerated: those within measured noise, those at exact
/// ties, or none.
enum class ParityRule { noise, ties, exact };
ASSAY_NAMES(ParityRule, "noise", "ties", "exact")

} // namespace assay
