#pragma once

#include "config/plan.hpp"

namespace assay::report {

/// Lists the work that a plan would do, and the fewest launches that it can take.
Json dry_run_json(const Plan& plan);

std::string dry_run_text(const Json& dry_run);

} // namespace assay::report
