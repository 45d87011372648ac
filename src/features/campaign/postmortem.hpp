#pragma once

#include "store/attempt.hpp"

namespace assay::features {

/// "passed after repair feedback", "failed: engine (engine_crashed)".
std::string outcome_text(const Attempt& attempt);

/// One attempt's page, in Markdown.
std::string postmortem(const Attempt& attempt);

} // namespace assay::features
