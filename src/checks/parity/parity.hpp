#pragma once

#include "checks/common/capabilities.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// Returns parity's rows for these prompts or, with none, for the built-in ones.
Task<Rows> compare_answers(Context& context, Arm base, Arm candidate, std::vector<Prompt> prompts);

} // namespace assay::checks
