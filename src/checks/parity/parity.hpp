#pragma once

#include "checks/common/capabilities.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// Returns parity's rows for these prompts or, with none, for the built-in ones. `depth` replaces the
/// run's, for the length of the replies and the number of controls.
Task<Rows> compare_answers(Context& context, Arm base, Arm candidate, std::vector<Prompt> prompts,
                           std::optional<Depth> depth = {});

} // namespace assay::checks
