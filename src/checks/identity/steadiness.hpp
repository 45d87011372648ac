#pragma once

#include "checks/common/capabilities.hpp"

namespace assay::checks {

/// Watches an attached server for other clients, once per step.
Task<Reply> watch_at_start(Context& context, std::string arm);

} // namespace assay::checks
