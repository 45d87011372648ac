#pragma once

#include "base/json.hpp"

namespace assay::report {

/// Returns next steps for a report's verdict, as a list of objects with a `text` and perhaps a `command`.
Json advice_on(const Json& report);

} // namespace assay::report
