#pragma once

#include "checks/common/capabilities.hpp"

namespace assay::checks {

/// True if the arm wrongly refused the request: it is valid, fits the context, and uses only what every
/// engine offers or what this one says that it has.
bool is_wrongly_refused(const Arm& arm, const Request& request, const Reply& reply);

} // namespace assay::checks
