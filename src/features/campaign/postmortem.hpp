#pragma once

#include "store/attempt.hpp"

namespace assay::features {

/// Describes the outcome, as in "passed after repair feedback" or "failed: engine (engine_crashed)".
std::string outcome_text(const Attempt& attempt);

/// Returns one attempt's page, in Markdown.
std::string postmortem(const Attempt& attempt);

} // namespace assay::features
