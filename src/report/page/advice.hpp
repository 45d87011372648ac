#pragma once

#include "base/json.hpp"

namespace assay::report {

/// What to do about a report's verdict, as a list of `text`, some with a `command`.
Json advice_on(const Json& report);

} // namespace assay::report
